"""Tools as the TypeScript types that OpenAI's models read.

openai-harmony publishes this notation for gpt-oss. The hosted models' bills differ from it in
small ways, such as in how titles are written.
"""

from tokviz.analysis.prompts.estimates.schemas import choices_of, expanded, fields_of, kind_of
from tokviz.readers.requests.conversation import Json, dumped
from tokviz.readers.requests.reading import as_json


def _comment(*texts: str | None) -> str:
    lines = (line.strip() for text in texts for line in (text or "").split("\n"))
    return "".join(f"// {line}\n" for line in lines if line)


def _about(schema: Json) -> str:
    examples = [f"- {dumped(example)}" for example in schema.get("examples", ())]
    heading = "Examples:" if examples else ""
    return _comment(schema.get("title"), schema.get("description"), heading, *examples)


def _object(schema: Json, depth: int, is_terse: bool) -> str:
    lines, is_plain = [], True
    for name, field, is_required in fields_of(schema):
        comment = "" if is_terse and depth else _about(field)
        default = f" // default: {as_json(field['default'])}" if "default" in field else ""
        kind = _type(field, depth + 1, is_terse)
        indent = "  " * depth * is_terse
        lines.append(f"{comment}{indent}{name}{'' if is_required else '?'}: {kind},{default}")
        is_plain &= not (comment or default or "\n" in kind)
    if is_plain and not is_terse:
        return f"{{ {' '.join(lines).removesuffix(',')} }}"
    return "\n".join(["{", *lines, "}"])


def _inner_type(schema: Json, depth: int, is_terse: bool) -> str:
    """A type that is no field's, and so has its comments beside it."""
    return ("" if is_terse else _about(schema)) + _type(schema, depth, is_terse)


def _type(schema: Json, depth: int, is_terse: bool) -> str:
    if choices := choices_of(schema):
        write = _inner_type if "anyOf" in schema else _type
        return " | ".join(write(choice, depth, is_terse) for choice in choices)
    if "enum" in schema and not (is_terse and "const" in schema):
        return " | ".join(map(dumped, schema["enum"]))
    if "prefixItems" in schema:
        return f"[{', '.join(_inner_type(s, depth, is_terse) for s in schema['prefixItems'])}]"
    kind = kind_of(schema)
    if kind == "array":
        return f"{_inner_type(schema.get('items', {}), depth, is_terse)}[]"
    if schema.get("properties"):
        return _object(schema, depth, is_terse)
    return "number" if kind == "integer" else kind or "any"


def declaration(function: Json, *, is_terse: bool) -> str:
    """GPT-3.5 and GPT-4 are terse: they get comments only on the outer fields, and no `const`."""
    schema = expanded(function.get("parameters"))
    has_fields = schema.get("properties") or "anyOf" in schema
    parameter = f"_: {_inner_type(schema, 0, is_terse)}" if has_fields else ""
    comment = _comment(function.get("description"))
    return f"{comment}type {function['name']} = ({parameter}) => any;\n\n"
