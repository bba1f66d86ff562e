"""Train: make a tokenizer from your own text."""

import hashlib
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import PurePath
from typing import Any, NamedTuple

import streamlit as st

import tokviz
from tokviz import limits
from tokviz.analysis.corpus.premiums import sample_translations
from tokviz.analysis.training import held_out, recipe, saving
from tokviz.analysis.training.lesson import after_merges
from tokviz.analysis.training.train import Trained
from tokviz.app.components import pickers, token_view, uploads, widgets
from tokviz.app.components.widgets import kept
from tokviz.app.state.workspace import current, remembered, shelf
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.readers.corpus import Corpus
from tokviz.view.labels import label
from tokviz.view.payloads.shapes import Step

_LESSON = "low low low lower lowest newer newest\n"
_USUAL_SIZES = {"bpe": 320, "character-bpe": 140}
_COLUMNS = ("tokenizer", "entries", "tokens", "ratio", "characters_per_token", "unknowns", "lossy")


class _Order(NamedTuple):
    """What one press of Train asked for. The same order is never trained twice."""

    text: Hashable
    settings: str


class _Job:
    """Training on a thread of its own, since any click ends the script that started it."""

    def __init__(self, texts: str | Corpus, settings: dict[str, Any]) -> None:
        self.read: tuple[int, int | None] = (0, None)
        pool = ThreadPoolExecutor(1)
        self.future = pool.submit(tokviz.train, texts, progress=self._note, **settings)
        pool.shutdown(wait=False)

    def _note(self, done: int, total: int | None) -> None:
        self.read = done, total


def _example() -> str:
    return _LESSON * 9 + "\n" + sample_translations()["English"].replace(". ", ".\n")


def show() -> None:
    results: dict[_Order, Trained] = shelf("trained")
    left, right = st.columns([2, 3], gap="large")
    with left:
        settings = _settings()
        text = st.text_area("Text to learn from", _example(), height=170, **kept("training text"))
        corpus, version = uploads.corpus("Or files, which are used instead", "training files")
        is_pressed = st.button("Train", type="primary")
        with widgets.errors_shown():
            if is_pressed:
                source = repr(version) if corpus else text
                digest = hashlib.sha256(source.encode(errors="replace")).digest()
                _start(_Order(digest, repr(settings)), corpus or text, settings)
            for order, job in list(shelf("training").items()):
                _finish(order, job)
    with right:
        if not results:
            example = remembered("example", "trained", lambda: tokviz.train(_example(), "bpe", 320))
            widgets.note("An example, trained on the sample text. Press Train to make your own.")
            _lesson(example.tokenizer)
            _held_out({_Order("", ""): example})
            return
        st.subheader("Your tokenizers")
        widgets.note("Each is in the picker on every page. Download those that you want to keep.")
        for order in reversed(results):
            _offer(order, results[order])
        _lesson(next(reversed(results.values())).tokenizer)
        _held_out(results)


def _settings() -> dict[str, Any]:
    with widgets.fields():
        algorithm = st.selectbox("Algorithm", recipe.ALGORITHMS, **kept("algorithm"))
        usual = _USUAL_SIZES.get(algorithm, 100)
        size = st.number_input(
            "Vocabulary size", 1, limits.TRAINED_ENTRIES, usual, **kept(f"size {algorithm}")
        )
        with st.popover("Options"):
            specials = " ".join(recipe.SPECIAL_TOKENS[algorithm])
            specials = st.text_input(
                "Special tokens, with spaces between", specials, **kept(f"specials {algorithm}")
            )
            normalization = st.selectbox(
                "Normalization", recipe.NORMALIZATIONS, **kept("normalization")
            )
            pattern = None
            if algorithm == "bpe":
                help_ = "No token crosses a split. o200k_base and tekken keep marks with letters."
                pattern = st.selectbox(
                    "Split pattern", recipe.PATTERN_NAMES, help=help_, **kept("training pattern")
                )
    return {
        "algorithm": algorithm,
        "vocab_size": size,
        "special_tokens": specials.split(),
        "normalization": normalization,
        "pattern": pattern,
    }


def _start(order: _Order, texts: str | Corpus, settings: dict[str, Any]) -> None:
    results, jobs = shelf("trained"), shelf("training")
    if order in results:
        trained = results[order] = results.pop(order)
        if trained.tokenizer.name not in current().own:
            pickers.keep(trained.tokenizer)
        current().chosen = trained.tokenizer.name
    elif order not in jobs:
        if len(results) + len(jobs) >= limits.KEPT_PER_VISITOR:
            raise TokvizError(f"You have {len(results)} trained tokenizers. Remove one first.")
        jobs[order] = _Job(texts, settings)


def _finish(order: _Order, job: _Job) -> None:
    workspace, results, jobs = current(), shelf("trained"), shelf("training")
    used = shelf("trained names")
    with widgets.progress("Reading") as progress, st.spinner("Training", show_time=True):
        while not wait([job.future], timeout=0.15).done:
            progress(*job.read)
    if order not in jobs:
        return  # Another run of the script took the result.
    if job.future.exception():
        del jobs[order]
    trained = job.future.result()
    algorithm, made = trained.recipe.algorithm, trained.tokenizer
    names = (f"my-{algorithm}-{number}{recipe.suffix(algorithm)}" for number in count(1))
    name = next(name for name in names if name not in used and name not in workspace.own)
    tokenizer = pickers.keep(Tokenizer(name, made.engine, made.origin))
    # Nothing from here on calls Streamlit, so a click can't end the script half-way.
    results[order], used[name] = replace(trained, tokenizer=tokenizer), True
    workspace.unsaved.add(tokenizer.name)
    del jobs[order]


def _saved(trained: Trained, as_folder: bool) -> bytes:
    name = trained.tokenizer.name
    current().unsaved.discard(name)
    return saving.zipped(PurePath(name).stem, trained.folder_files()) if as_folder else trained.file


def _remove(order: _Order) -> None:
    if order not in shelf("trained"):
        return
    workspace, name = current(), shelf("trained").pop(order).tokenizer.name
    workspace.own.pop(name, None)
    workspace.unsaved.discard(name)
    for several in (workspace.compared, workspace.addressees):
        several[:] = [other for other in several if other != name]
    for one in ("chosen", "rival", "addressee"):
        if getattr(workspace, one) == name:
            setattr(workspace, one, None)


def _offer(order: _Order, trained: Trained) -> None:
    name, saved = trained.tokenizer.name, partial(_saved, trained)
    with st.container(border=True, gap="xsmall", key=f"trained {name}"):
        widgets.note(f"{name} · {trained.tokenizer.description}")
        for note in trained.notes:
            widgets.notice(note)
        with widgets.row():
            widgets.download("Download", name, partial(saved, False))
            stem = PurePath(name).stem
            widgets.download("Folder for transformers", f"{stem}.zip", partial(saved, True))
            with st.popover("Remove", key=f"removing {name}", type="tertiary"):
                if name in current().unsaved:
                    widgets.note("You haven't downloaded this tokenizer.")
                st.button(
                    "Remove it for good", key=f"remove {name}", on_click=_remove, args=[order]
                )


def _lesson(tokenizer: Tokenizer) -> None:
    if tokenizer.engine.algorithm != "BPE":
        return
    st.subheader("One merge at a time")
    merges = int(tokenizer.vocabulary.scores.learned.sum())
    with widgets.fields():
        words = st.text_input("Words", "low lower lowest", 200, width=220, **kept("lesson"))
        done = st.slider("Merges learned", 0, max(merges, 1), min(merges, 2))
    pieces = list(map(label, after_merges(words, tokenizer, done)))
    step = Step(pieces=pieces, note=f"{len(pieces)} tokens", active=None, lead="")
    token_view.fixed({"kind": "lesson", "sections": [{"title": "", "steps": [step]}]}, key="merges")


def _held_out(results: dict[_Order, Trained]) -> None:
    st.subheader("On held-out text")
    newest = next((order for order in reversed(results) if results[order].held_out), None)
    if newest is None:
        widgets.note("The text was too short to hold any out. That takes 20 lines.")
        return
    own = [trained.tokenizer for trained in reversed(results.values())]
    rivals = []
    with widgets.errors_shown():
        rivals = [rival for rival in pickers.several(widgets.row()) if rival not in own]
    text, tokenizers = results[newest].held_out, (*own, *rivals)
    with st.spinner("Counting"):
        rows = remembered("held out", (text, tokenizers), lambda: held_out.table(text, tokenizers))
    widgets.table([{column: row[column] for column in _COLUMNS} for row in rows])
    sentences = [
        f"On {len(text):,} characters that were kept out of training. Ratio is tokens over the "
        "fewest.",
        held_out.lossy_note(rows),
    ]
    if others := [t.tokenizer.name for order, t in results.items() if order.text != newest.text]:
        sentences.append(f"Trained on other text, which may have these lines: {', '.join(others)}.")
    widgets.note(" ".join(filter(None, sentences)))
