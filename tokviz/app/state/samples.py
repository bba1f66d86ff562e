"""Texts to try."""

import re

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


def example_requests() -> dict[str, str]:
    """An agent's request, and the same a minute later."""
    from tokviz.analysis.prompts.chats import example_request

    first = example_request()
    later = re.sub(r"(?<=\d:\d)\d", lambda digit: str((int(digit[0]) + 1) % 10), first, count=1)
    return {"Request": first, "Second request": later}
