"""A tool's JSON Schema, in the one shape that each provider's notation is written from."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.readers.requests.conversation import Json

# The keys under these are names, and not keywords.
OF_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_REFERENCES = ("$ref", "ref")
_UNIONS = ("anyOf", "any_of", "oneOf")
_DEFINITIONS = ("$defs", "defs", "definitions", "$schema")


class Field(NamedTuple):
    name: str
    schema: Json
    is_required: bool


def _target(root: Json, reference: str) -> Any:
    """What a reference such as "#/$defs/Person" points to, or None."""
    start, *steps = reference.split("/")
    found: Any = root if start == "#" else None
    for step in steps:
        if isinstance(found, list):
            found = {str(index): item for index, item in enumerate(found)}
        name = step.replace("~1", "/").replace("~0", "~")
        found = found.get(name) if isinstance(found, dict) else None
    return found


def _merged(parts: list[Json]) -> Json:
    """The fields of all the parts. Of any other keyword, the last one's."""
    merged: Json = {}
    for part in parts:
        for key, value in part.items():
            if key == "properties":
                value = merged.get(key, {}) | value
            elif key == "required":
                value = [*merged.get(key, []), *value]
            merged[key] = value
    return merged


def expanded(root: Any) -> Json:
    """With each `$ref` written out, `allOf` merged, every union as `anyOf` and `const` as `enum`.

    A type that contains itself is a bare object the second time. A keyword that is of the wrong
    type is dropped, so the notations needn't check.
    """
    room = limits.SCHEMA_TYPES

    def expand(schema: Any, within: tuple[str, ...]) -> Json:
        nonlocal room
        if (room := room - 1) < 0:
            raise TokvizError(
                f"A schema has over {limits.SCHEMA_TYPES:,} types once each $ref is written out."
            )
        parts: list[Json] = []
        own: Json = {}
        for key, value in schema.items() if isinstance(schema, dict) else ():
            if key in _REFERENCES and isinstance(value, str):
                target = {"type": "object"} if value in within else _target(root, value)
                parts.append(expand(target, (*within, value)))
            elif key in ("allOf", "prefixItems", *_UNIONS):
                inner = [expand(each, within) for each in value] if isinstance(value, list) else []
                if key == "allOf":
                    parts += inner
                elif inner:
                    own["anyOf" if key in _UNIONS else key] = inner
            elif key == "properties":
                if isinstance(value, dict):
                    own[key] = {str(name): expand(each, within) for name, each in value.items()}
            elif key == "items" and isinstance(value, list):
                own["prefixItems"] = [expand(each, within) for each in value]
            elif key == "items" or (key == "additionalProperties" and isinstance(value, dict)):
                own[key] = expand(value, within)
            elif key in ("required", "enum", "examples"):
                if isinstance(value, list):
                    own[key] = value
            elif key in ("title", "description"):
                if isinstance(value, str):
                    own[key] = value
            elif key not in _DEFINITIONS:
                own[key] = value
        if "const" in own:
            own["enum"] = [own["const"]]
        return _merged([*parts, own])

    return expand(root, ("#",))


def fields_of(schema: Json) -> list[Field]:
    required = schema.get("required", ())
    return [Field(n, field, n in required) for n, field in schema.get("properties", {}).items()]


def choices_of(schema: Json) -> list[Json]:
    """A union's members, or [] for any other type."""
    if isinstance(kinds := schema.get("type"), list) and not schema.keys() & {"anyOf", "enum"}:
        return [
            (schema if kind in ("object", "array") else {}) | {"type": kind}
            for kind in dict.fromkeys(map(str, kinds))
        ]
    # Beside an object's own fields, a union only says which of them go together.
    return [] if schema.get("properties") else schema.get("anyOf", [])


def kind_of(schema: Json) -> str:
    kind = schema.get("type", "object" if "properties" in schema else "")
    return kind.lower() if isinstance(kind, str) else ""


def nested_in(schema: Json) -> Iterator[Json]:
    """The schema and each one inside it."""
    yield schema
    single = (schema.get(key) for key in ("items", "additionalProperties"))
    several = (*schema.get("anyOf", ()), *schema.get("prefixItems", ()))
    for inner in (*schema.get("properties", {}).values(), *single, *several):
        if isinstance(inner, dict):
            yield from nested_in(inner)
