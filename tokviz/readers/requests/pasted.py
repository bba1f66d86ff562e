"""A request as people paste it: in JSON, as Python prints it, or in a curl command."""

import ast
import json
import re
import shlex
from itertools import pairwise
from typing import Any

from tokviz.errors import TokvizError, reported_as
from tokviz.readers.requests.cells import unpacked
from tokviz.readers.requests.conversation import parsed_in_a_row
from tokviz.readers.requests.reading import EXAMPLE

_CURL = re.compile(r"\s*(?:\$ )?curl(?:\.exe)?\s")
_STARTS_AS_A_REQUEST = re.compile(r"""\s*(\[\s*)?\{\s*["']""")
_DATA_OPTIONS = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--json")
_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w+)['"]?[^\n]*\n(.*?)\n\s*\1\s*$""", re.DOTALL)
# Browsers' "Copy as cURL" writes $'...', with escapes as in Python, which shlex doesn't know.
_QUOTED = re.compile(r"""\$('(?:[^'\\]|\\.)*+')|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+\"""", re.DOTALL)


def is_request(text: str) -> bool:
    """Whether a text is meant as a request, and not as the words of one message."""
    return bool(
        _STARTS_AS_A_REQUEST.match(text) or (_CURL.match(text) and "://" in text and "{" in text)
    )


def _for_shlex(match: re.Match[str]) -> str:
    if match[1]:
        return shlex.quote(ast.literal_eval(match[1].replace("\n", "\\n")))
    return " " if match[0] == "\\\n" else match[0]


def _from_curl(command: str) -> Any:
    """As a pair of an address and a body. Its headers, which hold the key, go no further."""
    command = command.replace("\r\n", "\n")
    document = _HERE_DOCUMENT.search(command)
    with reported_as("The curl command's quotes can't be read."):
        words = shlex.split(_QUOTED.sub(_for_shlex, command[: document and document.start()]))
    bodies = [value for option, value in pairwise(words) if option in _DATA_OPTIONS]
    bodies += [
        word.partition("=")[2]
        for word in words
        if word.partition("=")[0] in _DATA_OPTIONS[1:] and "=" in word
    ]
    body = document[2] if document else "".join(bodies)
    if not body or body.startswith("@"):
        raise TokvizError("The curl command has no body of its own. Give the JSON that it sends.")
    url = next((word for word in words if word.startswith(("http://", "https://"))), "")
    return {"url": url, "request": _from_json(body, "The curl command's body")}


def _from_json(source: str, what: str) -> Any:
    try:
        return parsed_in_a_row(source, json.JSONDecoder())
    except json.JSONDecodeError as error:
        if not isinstance(found := unpacked(source.strip()), str):
            return found
        raise TokvizError(
            f"{what} is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg.removesuffix(' at').removesuffix(' starting')}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise TokvizError(f"{what} is beyond what Python reads as JSON: {error}.") from error


def value_of(source: str) -> Any:
    source = source.removeprefix("\ufeff")
    if not source.strip():
        raise TokvizError(f"There is no request. Give one in JSON, such as {EXAMPLE}.")
    return _from_curl(source) if _CURL.match(source) else _from_json(source, "The request")
