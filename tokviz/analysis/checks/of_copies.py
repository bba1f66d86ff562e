"""Checks that every way of loading a model's tokenizer gives the same IDs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from tokviz.analysis.checks import behaviour
from tokviz.analysis.checks.anatomy import stages_of
from tokviz.analysis.checks.behaviour import Group, Trial
from tokviz.analysis.checks.changes import Files, partners_of
from tokviz.analysis.checks.edits import Edit
from tokviz.analysis.checks.findings import Finding, Gap, NothingToCheckError, Severity
from tokviz.analysis.checks.split_rules import wrong_rule
from tokviz.analysis.checks.stated import MODEL_CONFIG, own_json
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.huggingface.engine import HuggingFaceEngine
from tokviz.errors import TokvizError, reported_as
from tokviz.loading import load
from tokviz.loading.reading import read_model
from tokviz.sources import tokenizer_classes
from tokviz.sources.folders import may_be_tokenizer
from tokviz.sources.model_files import files_in
from tokviz.sources.origin import Origin
from tokviz.sources.settings import CONFIG, SETTINGS_FILES

COMPARED_COPIES = 6
_COPY = re.compile(r"(tokenizer|tekken|vocab)\.json|vocab\.txt|[^/]*\.(gguf|model(\.v\w+)?)")
_SHOWN_KINDS = 4
_PLAIN_CLASS = "PreTrainedTokenizerFast"
# These reach everyday text. Published conversions often differ in the other kinds.
_GRAVE_KINDS = (behaviour.RENUMBERED, behaviour.LETTERS, behaviour.CAPITALS)


def _disagreement(first: Tokenizer, second: Tokenizer) -> Iterator[Finding]:
    partners = partners_of(first, second)
    changes = Files(first, second, partners).changes()
    trial = Trial(first, second, partners, plain_specials=bool(changes))
    trial.add_probes([spelling for change in changes for spelling in change.suspects])
    # Where the entries and the model are the same, probes tell more than entries, and far sooner.
    is_one_model = stages_of(first).get("model") == stages_of(second).get("model") and all(
        change.part in ("pipeline", "special tokens") for change in changes
    )
    trial.add_entries(every=20 if is_one_model else 1)
    if not (groups := sorted(trial.groups(), key=lambda group: not _is_grave(group))):
        return
    cases = [group.examples[0] for group in groups[:_SHOWN_KINDS]]
    is_renumbered = ((partners >= 0) & (partners != np.arange(len(partners)))).any()
    has_other_merges = any(change.part == "merges" for change in changes)
    yield Finding(
        Severity.ERROR
        if _is_grave(groups[0]) or is_renumbered or has_other_merges
        else Severity.WARNING,
        f"{first.name} and {second.name} give different IDs on "
        f"{sum(group.count for group in groups):,} of {trial.size:,} texts tried: "
        f"{', '.join(group.kind for group in groups)}.",
        evidence=[
            side._replace(label=f"{side.label} on {case.caption}")
            for case in cases
            for side in (case.first, case.second)
        ],
        cause=tuple((case.text, *case.first.ids, None, *case.second.ids) for case in cases),
    )


def _is_grave(group: Group) -> bool:
    return group.kind in _GRAVE_KINDS


def _called(name: str, tokenizer: Tokenizer) -> Tokenizer:
    return Tokenizer(name, tokenizer.engine, tokenizer.origin)


def _condition(finding: Finding, file: str) -> str:
    """Sound models have copies that differ on rare text."""
    matters = "" if finding.severity == Severity.ERROR else "such text matters, and "
    return f"If {matters}the model was trained with {file}"


def _with_a_fix(finding: Finding, own: Tokenizer, copy: Tokenizer) -> Finding:
    for converted, original in ((copy, own), (own, copy)):
        if rule := wrong_rule(converted):
            problem = f"{finding.problem} In {converted.name}, {rule.cause}"
            return replace(finding, problem=problem, advice=rule.advice, edits=[rule.edit])
        if converted.engine.model_header() and not original.engine.model_header():
            advice = f"{_condition(finding, original.name)}, convert it to {converted.name} again."
            return replace(finding, advice=advice)
    files = copy.origin.settings.vocabulary_files or [copy.name]
    kept = own.origin.settings.vocabulary_files
    return replace(
        finding,
        condition=_condition(finding, own.name),
        edits=[Edit(file, action="remove") for file in files if file not in kept],
        advice=f"If it was trained with {copy.name}, encode with that file.",
    )


def copies(tokenizer: Tokenizer) -> Iterator[Finding]:
    origin = tokenizer.origin
    # Nothing beside a GGUF file is part of its settings.
    files = files_in(origin.folder) if origin.folder else origin.settings.files
    names = [
        name
        for name in files.names()
        if _COPY.fullmatch(name) and name not in origin.settings.vocabulary_files
        if may_be_tokenizer(Path(name))
    ]
    if not names:
        raise NothingToCheckError("There is only one copy of the tokenizer.")
    own = _called(origin.file_name, tokenizer)
    names.sort(key=lambda name: name.endswith(".gguf"))
    for name in names[:COMPARED_COPIES]:
        try:
            copy = read_model(name, files, name, Origin(name), None)
        except TokvizError as error:
            advice = f"If {name} is damaged, make it again from {own.name}."
            yield Finding(Severity.WARNING, f"{name} was not compared. {error.problem}", advice)
        else:
            yield from (_with_a_fix(found, own, copy) for found in _disagreement(own, copy))
    if others := names[COMPARED_COPIES:]:
        problem = f"Only {COMPARED_COPIES} copies were compared, and not {', '.join(others)}."
        yield Finding(Severity.NOTE, problem, "Diff any of those against the tokenizer.")


def _taking_the_file_as_it_is(tokenizer: Tokenizer) -> list[Edit]:
    """No edit helps without a tokenizer.json, or where the model's type overrules its class."""
    settings, generic = tokenizer.origin.settings, tokenizer_classes.GENERIC
    model_type = str(settings.json(MODEL_CONFIG).get("model_type") or "")
    chosen = tokenizer_classes.choose_class(generic, model_type)
    stated = settings.json(CONFIG)
    if (
        chosen != generic
        or stated.get("tokenizer_class") == _PLAIN_CLASS
        or not own_json(tokenizer)
    ):
        return []
    # What the old class assumed must now be said.
    named = {k: v for k, v in settings.special_tokens.items() if k not in stated}
    return [Edit(CONFIG, (k,), v) for k, v in ({"tokenizer_class": _PLAIN_CLASS} | named).items()]


def auto_tokenizer(tokenizer: Tokenizer) -> Iterator[Finding]:
    origin, settings = tokenizer.origin, tokenizer.origin.settings
    gap = Gap("AutoTokenizer", CONFIG, needs_folder=not (origin.path or origin.folder))
    if not (settings.json(CONFIG) or settings.json(MODEL_CONFIG)):
        problem = "No settings file says which class transformers should use."
        raise NothingToCheckError(problem, None if tokenizer.engine.model_header() else gap)
    if settings.json(CONFIG).get("auto_map"):
        problem = "The model has tokenizer code of its own, which is never run."
        raise NothingToCheckError(problem, Gap("the model's own tokenizer code"))
    # Asking for a file's path downloads it, so that transformers needs no network.
    wanted = [n for n in settings.files.names() if n in SETTINGS_FILES or _is_vocabulary(n)]
    if not (paths := list(filter(None, map(settings.files.path, wanted)))):
        problem = "The tokenizer is not from a model's folder or the Hub."
        raise NothingToCheckError(problem, gap._replace(needs_folder=True))
    try:
        with reported_as("AutoTokenizer can't load this model."):
            from transformers import AutoTokenizer

            live = AutoTokenizer.from_pretrained(
                paths[0].parent, local_files_only=True, trust_remote_code=False
            )
            engine, backend = tokenizer.engine, getattr(live, "backend_tokenizer", None)
            if backend and type(engine) is HuggingFaceEngine and engine.is_built_like(backend):
                return
        adopted = _called(f"AutoTokenizer ({type(live).__name__})", load(live))
    except TokvizError as error:
        repair = "Correct what the message names, or upgrade transformers if the model is newer."
        yield Finding(Severity.WARNING, error.problem, repair)
    else:
        file = origin.file_name
        for finding in _disagreement(_called(file, tokenizer), adopted):
            edits = _taking_the_file_as_it_is(tokenizer)
            advice = (
                f"That class takes {file} as it stands."
                if edits
                else f"Encode with {file} itself, and not through AutoTokenizer."
            )
            condition = _condition(finding, file)
            yield replace(finding, advice=advice, edits=edits, condition=condition)


def _is_vocabulary(name: str) -> bool:
    return name == "merges.txt" or (bool(_COPY.fullmatch(name)) and not name.endswith(".gguf"))
