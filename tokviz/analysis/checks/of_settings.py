"""Checks of the settings files: do they fit the tokenizer and each other?"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tokviz.analysis.checks import stated
from tokviz.analysis.checks.edits import Edit
from tokviz.analysis.checks.evidence import Evidence
from tokviz.analysis.checks.findings import Finding, Gap, NothingToCheckError, Severity
from tokviz.analysis.checks.stated import (
    ADDED,
    GENERATION_CONFIG,
    MODEL_CONFIG,
    TOKEN_MAP,
    content_of,
    id_of,
    role_id,
    stated_ids,
)
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.readers.requests.conversation import dumped
from tokviz.sources.settings import CONFIG
from tokviz.wording import counted

_JSON_FILES = (CONFIG, MODEL_CONFIG, GENERATION_CONFIG, TOKEN_MAP, ADDED)
_WITH_IDS = (MODEL_CONFIG, GENERATION_CONFIG)
_SHOWN = 6


def contradictions(tokenizer: Tokenizer) -> Iterator[Finding]:
    settings = tokenizer.origin.settings
    if not (present := [name for name in _JSON_FILES if settings.raw(name) is not None]):
        # Nothing beside a GGUF file is part of its settings.
        gap = None if tokenizer.engine.model_header() else Gap("the settings", CONFIG)
        raise NothingToCheckError("There are no settings files beside the tokenizer.", gap)
    for name in present:
        try:
            settings.json(name)
        except TokvizError as error:
            yield Finding(Severity.ERROR, error.problem, f"Restore {name}, or correct its JSON.")
            return
    for look in (_numbers, _strangers, _spellings, _role_ids, _added_around, _templates):
        yield from look(tokenizer)


def _renumbering(tokenizer: Tokenizer, file: str, wrong: dict[str, int]) -> list[Edit]:
    right = {content: id_ for content in wrong if (id_ := id_of(tokenizer, content)) is not None}
    if file == ADDED:
        return [Edit(file, (c,), right.get(c), "set" if c in right else "remove") for c in wrong]
    name = "added_tokens_decoder"
    moves = {str(wrong[content]): str(id_) for content, id_ in right.items()}
    tokens = tokenizer.origin.settings.json(file)[name]
    kept = {key: token for key, token in tokens.items() if content_of(token) not in wrong}
    kept |= {new: tokens[old] for old, new in moves.items() if old in tokens}
    shown = ", ".join(f"{dumped(c)} under {id_}" for c, id_ in list(right.items())[:_SHOWN])
    more = ", and so on" if len(right) > _SHOWN else ""
    words = f"in {name} in {file}, list {shown}{more}" if right else ""
    return [Edit(file, (name,), kept, words=words)]


def _numbers(tokenizer: Tokenizer) -> Iterator[Finding]:
    settings = tokenizer.origin.settings
    decoder = settings.json(CONFIG).get("added_tokens_decoder") or {}
    numbered: dict[str, list[tuple[str | None, Any]]] = {
        CONFIG: [(content_of(token), int(id_)) for id_, token in decoder.items()],
        ADDED: list(settings.json(ADDED).items()),
    }
    for file, tokens in numbered.items():
        wrong = {
            content: id_
            for content, id_ in tokens
            if content and type(id_) is int and id_of(tokenizer, content) != id_
        }
        evidence = []
        for content, id_ in list(wrong.items())[: _SHOWN // 2]:
            evidence.append(Evidence(f"{file} says", [id_], [content.encode(errors="replace")]))
            given = tokenizer.encode(content, parse_special=True)
            evidence.append(Evidence.of("The tokenizer gives", tokenizer, given))
        if wrong:
            yield Finding(
                Severity.ERROR,
                f"{file} numbers {counted(len(wrong), 'token')} differently from the tokenizer, "
                "so the IDs depend on which file a program trusts.",
                "Otherwise restore the tokenizer that it was trained with.",
                evidence,
                _renumbering(tokenizer, file, wrong),
                "If the model was trained with the tokenizer's IDs",
                cause=frozenset(wrong.items()),
            )


def _strangers(tokenizer: Tokenizer) -> Iterator[Finding]:
    missing, bare = stated.strangers(tokenizer)
    if not missing:
        return
    file, misspelled = tokenizer.origin.file_name, stated.respellings(tokenizer)
    edits = [edit for listed in misspelled.values() for edit in listed]
    new = [t for t in tokenizer.engine.added_tokens() if t.content in {*missing} - {*misspelled}]
    first = len(stated.own_json(bare).get("added_tokens", []))
    # Correcting a spelling frees an ID, so the others' IDs are known only once that is done.
    for at, token in enumerate([] if edits else new, first):
        words = f"add {dumped(token.content)} to added_tokens in {file} with ID {token.id}"
        edits.append(Edit(file, ("added_tokens", at), token._asdict(), words=words))
    sides = ((file, bare), ("With the settings", tokenizer))
    yield Finding(
        Severity.WARNING,
        f"The settings name {counted(len(missing), 'token')} that tokenizer.json lacks: "
        f"{', '.join(missing[:_SHOWN])}. transformers gives each a new ID, and a program that "
        "reads only the file splits it.",
        "Loading the tokenizer in transformers and saving it adds what is lacking." if new else "",
        [Evidence.of(name, t, t.encode(missing[0], parse_special=True)) for name, t in sides],
        edits,
    )


def _rival_spellings(tokenizer: Tokenizer, role: str) -> dict[str, str]:
    """What each of the two files calls the token, if they differ."""
    read = tokenizer.origin.settings.json
    named = {
        file: content_of(read(file).get(f"{role}_token")) or "" for file in (CONFIG, TOKEN_MAP)
    }
    return named if all(named.values()) and len(set(named.values())) > 1 else {}


def _settling(tokenizer: Tokenizer, role: str) -> list[Edit]:
    """Of two spellings, take the one that needs the fewest edits, and else the one in force."""
    in_force = tokenizer.origin.settings.special_tokens.get(f"{role}_token")
    rivals = sorted(_rival_spellings(tokenizer, role).values(), key=lambda name: name != in_force)
    return min((stated.role_edits(tokenizer, role, name) for name in rivals), key=len, default=[])


def _spellings(tokenizer: Tokenizer) -> Iterator[Finding]:
    for name in tokenizer.origin.settings.json(TOKEN_MAP):
        if named := _rival_spellings(tokenizer, role := name.removesuffix("_token")):
            yield Finding(
                Severity.WARNING,
                f"{CONFIG} and {TOKEN_MAP} name different tokens as {name}. Programs differ in "
                "which file they prefer.",
                evidence=[
                    Evidence.of(file, tokenizer, tokenizer.encode(spelling, parse_special=True))
                    for file, spelling in named.items()
                ],
                edits=_settling(tokenizer, role),
            )


def _agreeing(tokenizer: Tokenizer, role: str, claims: dict[str, list[int]]) -> list[Edit]:
    """Bring the files round to the first claim that is in the vocabulary."""
    if edits := _settling(tokenizer, role):
        return edits
    spelling = tokenizer.origin.settings.special_tokens.get(f"{role}_token", "")
    if spelling in (misspelled := stated.respellings(tokenizer)):
        return misspelled[spelling]
    assigned = tokenizer.vocabulary.ids
    right = next((id_ for ids in claims.values() for id_ in ids if id_ in assigned), None)
    # The file that decides where generation stops must lose none of its stops.
    deciding = GENERATION_CONFIG if GENERATION_CONFIG in claims else MODEL_CONFIG
    return [
        stated.stop_edit(tokenizer, file, claims[file], right)
        if (role, file) == ("eos", deciding) and right is not None
        else stated.id_edit(tokenizer, file, role, right)
        for file in _WITH_IDS
        if file in claims and right not in claims[file]
    ]


def _role_ids(tokenizer: Tokenizer) -> Iterator[Finding]:
    assigned = tokenizer.vocabulary.ids
    for role in ("bos", "eos", "pad"):
        in_files = {file: stated_ids(tokenizer, file, role) for file in _WITH_IDS}
        own = role_id(tokenizer, role)
        claims = {"The tokenizer": [] if own is None else [own]} | in_files
        claims = {source: ids for source, ids in claims.items() if ids}
        outside = [f for f, ids in in_files.items() if ids and not np.isin(ids, assigned).any()]
        if outside:
            problem = f"The {role}_token_id in {' and '.join(outside)} is not in the vocabulary."
        elif claims and not set.intersection(*map(set, claims.values())):
            problem = f"The settings disagree on which token is {role.upper()}."
        else:
            continue
        yield Finding(
            Severity.ERROR if outside and role == "eos" else Severity.WARNING,
            problem,
            evidence=[Evidence.of(source, tokenizer, ids) for source, ids in claims.items()],
            edits=_agreeing(tokenizer, role, claims),
        )


def _added_around(tokenizer: Tokenizer) -> Iterator[Finding]:
    config, engine = tokenizer.origin.settings.json(CONFIG), tokenizer.engine
    for role, added in (("bos", engine.prefix), ("eos", engine.suffix)):
        wanted, own = config.get(f"add_{role}_token"), role_id(tokenizer, role)
        if isinstance(wanted, bool) and own is not None and wanted != (own in added):
            ids = tokenizer.encode("Hello", add_special=True)
            yield Finding(
                Severity.WARNING,
                f"{CONFIG} sets add_{role}_token to {dumped(wanted)}, but the tokenizer's "
                f"post-processor {'adds no' if wanted else 'adds'} {role.upper()}. Converters and "
                "some versions of transformers read only one of the two.",
                f"Otherwise change post_processor in {tokenizer.origin.file_name}.",
                [Evidence.of("'Hello' gives", tokenizer, ids)],
                [Edit(CONFIG, (f"add_{role}_token",), not wanted)],
                f"If the model was trained {'without' if wanted else 'with'} {role.upper()}",
            )


def _templates(tokenizer: Tokenizer) -> Iterator[Finding]:
    settings = tokenizer.origin.settings
    for file in (CONFIG, "chat_template.json"):
        other = settings.json(file).get("chat_template")
        if isinstance(other, str) and other.strip() != (settings.chat_template or other).strip():
            used = settings.chat_template_files[0]
            words = f"set chat_template in {file} to the template in {used}"
            yield Finding(
                Severity.WARNING,
                f"{used} and {file} hold different chat templates. transformers uses the first, "
                "and a program that reads only the second writes other prompts.",
                edits=[Edit(file, ("chat_template",), settings.chat_template, words=words)],
            )
