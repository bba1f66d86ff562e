"""ShareGPT's turns, which have `from` and `value`, as OpenAI-style messages."""

from typing import Any

from tokviz.readers.requests.conversation import parsed

_ROLES = {
    "human": "user",
    **dict.fromkeys(("gpt", "chatgpt", "bard", "bing", "model", "bot"), "assistant"),
    **dict.fromkeys(("observation", "function_response", "function-response"), "tool"),
}


def from_sharegpt(turn: Any) -> Any:
    """Anything that isn't such a turn is left for the messages' reader to judge."""
    if not isinstance(turn, dict) or not isinstance(turn.get("from"), str):
        return turn
    rest = dict(turn)
    speaker, value = rest.pop("from").lower(), rest.pop("value", None)
    if speaker in ("function_call", "function-call"):
        made = parsed(value) if isinstance(value, str) else value
        calls = made if isinstance(made, list) else [made]
        return {"role": "assistant", "tool_calls": calls, **rest}
    return {"role": _ROLES.get(speaker, speaker), "content": value, **rest}
