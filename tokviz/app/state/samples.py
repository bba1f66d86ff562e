"""Texts to try."""

SAMPLES = {
    "Prose": (
        "The quick brown fox jumps over the lazy dog. Quantumization is rare.\n"
        "El perro come las manzanas. 片仮名 🪿"
    ),
    "Code": (
        "def count_tokens(text: str) -> int:\n"
        '    """Four spaces, snake_case and camelCase."""\n'
        "    return len(myTokenizer.encode(text))\n"
    ),
    "Numbers": "1234567 + 89 = 1,234,656\nπ ≈ 3.14159 on 2027-01-02, at €19.99 or 0x7F3A.",
    "Languages": (
        "Good morning\nGuten Morgen\nДоброе утро\nصباح الخير\n"
        "सुप्रभात\nおはようございます\nสวัสดีตอนเช้า"
    ),
    "Emoji": "🙂 👍🏽 🪿 🇯🇵 ❤️ 👨‍👩‍👧‍👦",
}
