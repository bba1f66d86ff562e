"""Train: make a tokenizer from your own text, or extend or prune a model's."""

from collections.abc import Callable
from concurrent.futures import CancelledError, wait
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st

import tokviz
from tokviz import limits
from tokviz.analysis.adapting.learner import check_extendable
from tokviz.analysis.adapting.prune import check_prunable
from tokviz.analysis.compare.loss import loss_notes
from tokviz.analysis.corpus.premiums import sample_translations
from tokviz.analysis.training import held_out, recipe, saving
from tokviz.analysis.training.lesson import after_merges
from tokviz.analysis.training.recipe import Recipe
from tokviz.analysis.training.train import Trained
from tokviz.app.components import (
    adapted_panel,
    inputs,
    navigation,
    pickers,
    reports,
    token_view,
    uploads,
    widgets,
)
from tokviz.app.state import numbers
from tokviz.app.state.choices import Choice
from tokviz.app.state.files import Documents
from tokviz.app.state.session import current
from tokviz.app.state.tokenizers import OwnTokenizer
from tokviz.app.state.training import Adaptation, Plan, Training, made_from
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.view.labels import label
from tokviz.view.payloads.shapes import MergeStep
from tokviz.view.reports.blocks import Table, column_title

_NOTHING, _MODEL = "Nothing", "A model's tokenizer"
_LESSON = "low low low lower lowest newer newest\n"
_USUAL_SIZES = {"bpe": 320, "character-bpe": 140}
_COLUMNS = ("tokenizer", "entries", "tokens", "unknowns", "ratio", "characters_per_token")
# A quick training is shown with its result, and a slow one is looked at this often.
_POLL_SECONDS = 0.5


def _example() -> str:
    return _LESSON * 9 + "\n" + sample_translations()["English"].replace(". ", ".\n")


def show() -> None:
    workspace = current()
    left, right = st.columns([2, 3], gap="large")
    with left:
        _form()
    with right:
        if trained := {name: own for name, own in workspace.tokenizers.own.items() if own.trained}:
            st.subheader("Your tokenizers")
            widgets.note("Each is in every page's picker. Download those that you want to keep.")
            for own in reversed(trained.values()):
                _card(own, is_newest=own is [*trained.values()][-1])
            made = [(own.tokenizer, own.trained) for own in trained.values()]
            results = [(tokenizer, one) for tokenizer, one in made if isinstance(one, Trained)]
        elif workspace.choices.train.start.value == _MODEL:
            widgets.note(
                "Extending learns more entries from your text, and keeps every old ID. Pruning "
                "keeps the entries that your text needs most. Press Train to see what changes."
            )
            results = []
        else:
            example = workspace.cache.get(tokviz.train, _example(), "bpe", 320)
            widgets.note("An example, trained on the sample text. Press Train to make your own.")
            results = [(example.tokenizer, example)]
        if results:
            _lesson(results[-1][0])
            _held_out(dict(reversed(results)))


def _form() -> None:
    workspace, choice = current(), current().choices.train.text
    start = inputs.segments(
        "Start from", workspace.choices.train.start, [_NOTHING, _MODEL], label_visibility="visible"
    )
    plan: Callable[[], Plan] = _adaptation if start == _MODEL else _recipe
    with st.container():
        settings, problem = widgets.attempt(plan)
    has_files = bool(workspace.files["training"].files)
    # A model has little left to learn from English.
    example = sample_translations()["Russian"] if start == _MODEL else _example()
    text = inputs.lines("Text to learn from", choice, example, height=170, disabled=has_files)
    documents, no_column = widgets.attempt(
        partial(uploads.documents, "Or files, which are used instead", "training")
    )
    is_busy = workspace.training is not None and not workspace.training.future.done()
    is_barred = is_busy or bool(problem or no_column)
    is_pressed = inputs.button("Train", type="primary", disabled=is_barred)
    with st.container(key="loading training"), widgets.errors_shown():
        if is_pressed and settings and not is_barred:
            _start(documents or text, settings)
        if training := workspace.training:
            # A failure is about the text and settings that it had.
            asked = made_from(documents or text, settings) if settings else None
            if is_busy or training.made_from == asked:
                _follow(training)
        if problem or no_column:
            raise TokvizError(problem or no_column)


def _adaptation() -> Adaptation:
    choices = current().choices.train
    source = pickers.one(widgets.row(), "smollm2", "source")
    with widgets.fields():
        prunes = inputs.segments("Change", choices.change, ["Extend", "Prune"]) == "Prune"
        name = "Entries to keep" if prunes else "Entries to add"
        typed = inputs.text(name, choices.keep if prunes else choices.add)
    size = numbers.whole(name, typed, limits.TRAINED_ENTRIES)
    (check_prunable if prunes else check_extendable)(source, size)
    return Adaptation(source, prunes, size)


def _recipe() -> Recipe:
    choices = current().choices.train
    with widgets.fields():
        algorithm = inputs.select("Algorithm", choices.algorithm, recipe.ALGORITHMS)
        size = choices.sizes.setdefault(algorithm, Choice(str(_USUAL_SIZES.get(algorithm, 100))))
        inputs.text("Vocabulary size", size)
        usual = " ".join(recipe.SPECIAL_TOKENS[algorithm])
        specials = choices.special_tokens.setdefault(algorithm, Choice(usual))
        has_pattern = algorithm == "bpe" and choices.pattern.value in recipe.PATTERN_NAMES[1:]
        changed = [specials.value != usual, choices.normalization.value != "none", has_pattern]
        with widgets.menu("Options", sum(changed)):
            inputs.text("Special tokens, with spaces between", specials)
            form = inputs.select("Normalization", choices.normalization, recipe.NORMALIZATIONS)
            pattern = None
            if algorithm == "bpe":
                help_ = "No token crosses a split. o200k_base and tekken keep marks with letters."
                names = recipe.PATTERN_NAMES
                pattern = inputs.select("Split pattern", choices.pattern, names, help=help_)
    entries = numbers.whole("The vocabulary size", size.value, limits.TRAINED_ENTRIES)
    return Recipe.checked(algorithm, entries, specials.value.split(), form, pattern)


def _start(texts: str | Documents, settings: Plan) -> None:
    """The same text and settings bring back their result."""
    workspace = current()
    workspace.training = None
    if not workspace.tokenizers.bring_forward(made_from(texts, settings)):
        workspace.tokenizers.check_room()
        workspace.training = Training(texts, settings, workspace.tokenizers)
        wait([workspace.training.future], _POLL_SECONDS)
        st.rerun()


@st.fragment(run_every=_POLL_SECONDS)
def _progress(training: Training) -> None:
    if training.future.done():
        st.rerun()
    done, total = training.read
    doing = "Learning" if done == total else "Reading the text"
    st.progress(done / total if total else 0.0, f"{doing}: {training.seconds:,.0f} s")


def _follow(training: Training) -> None:
    def stop() -> None:
        training.stop()
        wait([training.future], 4 * _POLL_SECONDS)

    if not training.future.done():
        inputs.button("Stop", stop)
        _progress(training)
        return
    try:
        training.future.result()
    except CancelledError:
        widgets.note("The training was stopped.")


def _saved(own: OwnTokenizer, stem: str = "") -> bytes:
    """With a `stem`, the folder of that name. Otherwise the one file."""
    assert own.trained
    own.is_saved = True
    if isinstance(own.trained, Trained) and not stem:
        return own.trained.file
    return saving.zipped(stem, own.trained.folder_files())


def _card(own: OwnTokenizer, is_newest: bool) -> None:
    assert own.trained
    workspace, name, made = current(), own.tokenizer.name, own.trained

    def remove() -> None:
        workspace.tokenizers.remove(name)
        workspace.choices.unchoose(name)

    with st.container(border=True, gap="xsmall", key=f"trained {name}"):
        widgets.note(f"{name} · {own.tokenizer.description}")
        widgets.note(own.story)
        if not isinstance(made, Trained):
            adapted_panel.show(made, is_open=is_newest)
        for note in made.notes:
            widgets.notice(note)
        with widgets.row():
            stem = name
            if isinstance(made, Trained):
                stem = PurePath(name).stem
                widgets.download("Download", name, partial(_saved, own))
            widgets.download("Folder for transformers", f"{stem}.zip", partial(_saved, own, stem))
            if inputs.button("Inspect", key=name, type="tertiary"):
                workspace.choices.chosen.set(name)
                navigation.go_to("inspect")
            with st.popover("Remove", key=f"removing {name}", type="tertiary"):
                if not own.is_saved:
                    widgets.note("You haven't downloaded this tokenizer.")
                inputs.button("Remove it for good", remove, name)


def _lesson(tokenizer: Tokenizer) -> None:
    if tokenizer.engine.algorithm != "BPE":
        return
    st.subheader("One merge at a time")
    choices, merges = current().choices.train, int(tokenizer.vocabulary.scores.learned.sum())
    with widgets.fields():
        words = inputs.text("Words", choices.lesson_words, max_chars=200, width=220)
        done = inputs.slider("Merges learned", choices.lesson_merges, 0, max(merges, 1))
    pieces = list(map(label, after_merges(words, tokenizer, done)))
    step = MergeStep(pieces=pieces, note=f"{len(pieces)} tokens", active=None, lead="")
    token_view.fixed({"kind": "lesson", "sections": [{"title": "", "steps": [step]}]}, key="merges")


def _figures(row: dict[str, Any]) -> dict[str, Any]:
    return {
        column_title(name): f"{row[name]:.2f}" if isinstance(row[name], float) else row[name]
        for name in _COLUMNS
    }


def _held_out(results: dict[Tokenizer, Trained]) -> None:
    """`results` start with the newest."""
    st.subheader("On held-out text")
    if not (text := next((result.held_out for result in results.values() if result.held_out), "")):
        widgets.note("The text was too short to hold any out. That takes 20 lines.")
        return
    rivals, _ = widgets.attempt(lambda: pickers.several(widgets.row()))
    with st.spinner("Counting"):
        rows = current().cache.get(
            held_out.table, text, tuple(dict.fromkeys([*results, *(rivals or ())]))
        )
    reports.show([Table([_figures(row) for row in rows])])
    sentences = [
        f"On {len(text):,} characters that were kept out of training. Ratio is tokens over the "
        "fewest.",
        *loss_notes(rows),
    ]
    if others := [own.name for own, result in results.items() if result.held_out != text]:
        sentences.append(f"Trained on other text, which may have these lines: {', '.join(others)}.")
    widgets.note(" ".join(sentences))
