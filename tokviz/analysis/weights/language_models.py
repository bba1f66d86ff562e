"""What the model itself makes of tokens. This needs the `models` extra."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from tokviz import limits
from tokviz.analysis.vocabulary.scripts import UNSPACED
from tokviz.analysis.weights.embedding_table import Vectors, Weights, check_rows, unit, weights_of
from tokviz.columns import Flags, Floats
from tokviz.core.tokenizer import Tokenization
from tokviz.errors import TokvizError, reported_as
from tokviz.loading import TokenizerLike, load
from tokviz.result import Result, ResultRows, rows_of
from tokviz.sources.hub import Repo
from tokviz.sources.hub_client import check_weights

SENTENCE_MODEL = "sentence-transformers/all-mpnet-base-v2"
# Land and Bartolo's threshold for a token that a model can't repeat.
_UNREPEATABLE = 0.01
_EXAMPLES = (" apple", "Zq", " river", "ness")


def check_extra() -> None:
    if not (find_spec("torch") and find_spec("sentence_transformers")):
        raise TokvizError(
            "Running a model needs PyTorch and sentence-transformers. In the tokviz checkout, run: "
            ".venv/bin/pip install -e '.[models]'"
        )


def _check_count(texts: Sequence[str]) -> None:
    if isinstance(texts, str) or not 0 < len(texts) <= limits.EMBEDDED_TEXTS:
        raise TokvizError(f"Give a list of 1 to {limits.EMBEDDED_TEXTS} texts.")


def find_word(word: str, sentence: str) -> tuple[int, int]:
    """Where `word` first stands on its own, in the same case if it can."""
    import regex

    # In a script without spaces, a word's neighbours are letters too.
    scripts = "".join(rf"\p{{{script}}}" for script in UNSPACED)
    spaced = rf"[\w--[{scripts}]]"
    edge = rf"(?:(?<!{spaced})|(?!{spaced}))"
    pattern = f"{edge}{regex.escape(word.strip())}{edge}"
    for flags in (regex.V1, regex.V1 | regex.IGNORECASE):
        if word.strip() and (match := regex.search(pattern, sentence, flags)):
            return match.span()
    raise TokvizError(f"{word!r} is not a whole word of {sentence!r}.")


def _on_hub(name: str) -> Repo | None:
    return None if Path(name).exists() else Repo.parse(name)


def _cached_first(build: Callable[..., Any], name: str, **options: Any) -> Any:
    """Ask the Hub only for what isn't on this machine, so that there is no waiting offline."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        logging.disable_progress_bar()
    load_model = partial(build, name, trust_remote_code=False, **options)
    problem = f"Can't load the model {name}."
    with reported_as(problem):
        with suppress(OSError, ValueError):
            return load_model(local_files_only=True)
        if repo := _on_hub(name):
            with suppress(Exception):
                return load_model()
            # transformers takes an outage for a missing file, so the Hub is asked for the cause.
            try:
                check_weights(repo.id, options.get("revision") or repo.revision)
            except TokvizError as error:
                raise TokvizError(f"{problem} {error.problem}") from error
        # The outage has passed, or else this fails again and gives the real cause.
        return load_model()


@dataclass(frozen=True, eq=False)
class Prediction(Result):
    tokens: Tokenization
    # What the model gave each token, after those before it. The first has none.
    probabilities: Floats
    generated: Flags
    notes: list[str] = field(default_factory=list)

    def rows(self) -> ResultRows:
        frame = self.tokens.to_frame()
        return rows_of(frame.assign(probability=self.probabilities, generated=self.generated))


class LanguageModel:
    """The model that uses `tokenizer`, from the tokenizer's own repository or from `weights`."""

    def __init__(self, tokenizer: TokenizerLike, weights: Weights = None) -> None:
        check_extra()
        import torch
        from transformers import AutoConfig, AutoModel, AutoModelForCausalLM

        self.tokenizer = load(tokenizer)
        source = weights_of(self.tokenizer, weights)
        name, revision = (
            (str(source), None) if isinstance(source, Path) else (source.id, source.revision)
        )
        config = _cached_first(AutoConfig.from_pretrained, name, revision=revision)
        self.is_causal = "".join(config.architectures or ()).endswith(
            ("ForCausalLM", "LMHeadModel")
        )
        build = (AutoModelForCausalLM if self.is_causal else AutoModel).from_pretrained
        model = _cached_first(
            build, name, revision=revision, use_safetensors=True, dtype=torch.float32
        )
        check_rows(self.tokenizer, model.get_input_embeddings().num_embeddings)
        self._model = (model.get_encoder() if config.is_encoder_decoder else model).requires_grad_(
            False
        )
        # RoBERTa's count of positions includes two that it keeps for itself.
        self._context = min(
            getattr(config, "max_position_embeddings", 512) // 8 * 8, limits.MODEL_TOKENS
        )

    def _run(self, ids: Sequence[int], **options: Any) -> Any:
        import torch

        if not 0 < len(ids) <= self._context:
            raise TokvizError(
                f"The model takes 1 to {self._context:,} tokens here, not {len(ids):,}."
            )
        return self._model(torch.tensor([ids]), **options)

    def _check_causal(self) -> None:
        if not self.is_causal:
            raise TokvizError(
                f"{self.tokenizer.name}'s model doesn't predict the next token. Try gpt2."
            )

    def contextual(self, text: str) -> tuple[Tokenization, Vectors]:
        """The tokens, and the last layer's vector for each."""
        tokens = self.tokenizer.tokenize(text, add_special=True)
        return tokens, self._run(tokens.ids.tolist(), output_hidden_states=True).hidden_states[-1][
            0
        ].numpy()

    def word_vectors(self, word: str, sentences: Sequence[str]) -> Vectors:
        """For each sentence, the mean contextual vector of `word` where it first appears.

        Each dimension is standardized over the sentences' tokens. Otherwise a few large ones
        make every pair of vectors look alike, above all in GPT-2.
        """
        _check_count(sentences)
        vectors, every = [], []
        for sentence in sentences:
            tokens, found = self.contextual(sentence)
            start, end = find_word(word, sentence)
            inside = (tokens.starts < end) & (tokens.ends > start)
            if not inside.any():
                raise TokvizError(f"{self.tokenizer.name} makes no token of {word!r}.")
            vectors.append(found[inside].mean(axis=0))
            every.append(found)
        sample = np.concatenate(every)
        return (np.array(vectors) - sample.mean(axis=0)) / np.maximum(sample.std(axis=0), 1e-6)

    def word_notes(self, word: str, sentences: Sequence[str]) -> list[str]:
        """Why some of `word_vectors` are the same."""
        alike: dict[str, list[str]] = {}
        for number, sentence in enumerate(sentences, 1):
            alike.setdefault(sentence[: find_word(word, sentence)[1]], []).append(str(number))
        return [
            f"Sentences {', '.join(numbers[:-1])} and {numbers[-1]} are the same up to the word, "
            f"and {self.tokenizer.name} reads only what comes before it, so their vectors are "
            "equal. A model such as bert reads the whole sentence."
            for numbers in alike.values()
            if self.is_causal and len(numbers) > 1
        ]

    def predict(self, text: str, generate: int = 0) -> Iterator[Prediction]:
        """The text's tokens with their probabilities, then again after each generated token.

        Generation takes the likeliest token each time, and stops at a special one.
        """
        self._check_causal()
        ids = [*self.tokenizer.engine.prefix, *self.tokenizer.encode(text).tolist()]
        given, predicted = len(ids), self._run(ids).logits[0].softmax(-1).numpy()
        probabilities = [np.nan, *predicted[np.arange(given - 1), ids[1:]]]
        while True:
            yield Prediction(
                self.tokenizer.from_ids(ids), np.array(probabilities), np.arange(len(ids)) >= given
            )
            has_ended = len(ids) > given and self.tokenizer.vocabulary.kind(ids[-1]) == "special"
            if has_ended or len(ids) >= min(given + generate, self._context):
                return
            ids.append(int(predicted[-1, : len(self.tokenizer.vocabulary.kinds)].argmax()))
            probabilities.append(predicted[-1, ids[-1]])
            # From the start each time: models and releases differ in how they take a cache.
            predicted = self._run(ids).logits[0, -1:].softmax(-1).numpy()

    def repeat(self, id_: int) -> dict[str, Any]:
        """Ask the model to repeat a token, after examples. One that it never learned, it can't."""
        self._check_causal()
        self.tokenizer.from_ids([id_])

        def encode(text: str) -> list[int]:
            return self.tokenizer.encode(text).tolist()

        shown = "".join(f"Say:{word}\nSaid:{word}\nSaid:{word}\n" for word in _EXAMPLES)
        prompt = [*self.tokenizer.engine.prefix, *encode(f"{shown}Say:"), id_, *encode("\nSaid:")]
        predicted = self._run([*prompt, id_, *encode("\nSaid:")]).logits[0, -1].softmax(-1)
        said = int(predicted[: len(self.tokenizer.vocabulary.kinds)].argmax())
        return {
            "repeat_probability": float(predicted[id_]),
            "said": self.tokenizer.vocabulary.text(said),
            "confirmed": float(predicted[id_]) < _UNREPEATABLE,
        }


@dataclass(frozen=True, eq=False)
class TextVectors(Result):
    texts: list[str]
    vectors: Vectors
    # Each text's length in the model's tokens, and the most that the model reads.
    tokens: list[int]
    limit: int

    @property
    def notes(self) -> list[str]:
        return [
            f"Text {number} has {count:,} tokens, and was truncated to the first {self.limit}."
            for number, count in enumerate(self.tokens, 1)
            if count > self.limit
        ]

    def rows(self) -> ResultRows:
        return similarity_rows(self.texts, self.vectors)

    @property
    def similarities(self) -> Vectors:
        return similarities(self.vectors)


def similarities(vectors: Vectors) -> Vectors:
    """The cosine of each vector to each."""
    return unit(vectors) @ unit(vectors).T


def _fetch_recipe(name: str) -> None:
    """The files that say how a model pools, normalizes and cuts its input.

    Another library may have cached the weights without them. sentence-transformers would then
    use its own defaults, and give other vectors.
    """
    from sentence_transformers.util.misc import ORIGINAL_TRANSFORMER_MODELS

    if Path(name).exists() or name.lower() in ORIGINAL_TRANSFORMER_MODELS:
        return
    repo = Repo.parse(name if "/" in name else f"sentence-transformers/{name}")
    if repo is None or not (modules := repo.file("modules.json")):
        return
    repo.file("sentence_bert_config.json")
    repo.file("config_sentence_transformers.json")
    with reported_as(f"{name}'s modules.json is damaged."):
        folders = [module["path"] for module in json.loads(modules.read_bytes())]
    for folder in filter(None, folders):
        repo.file(f"{folder}/config.json")


@lru_cache(maxsize=1)
def sentence_model(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    _fetch_recipe(name)
    return _cached_first(
        SentenceTransformer, name, device="cpu", model_kwargs={"use_safetensors": True}
    )


def similarity_rows(texts: Sequence[str], vectors: Vectors) -> ResultRows:
    return [
        {"input": text} | {f"to_{number}": cosine for number, cosine in enumerate(cosines, 1)}
        for text, cosines in zip(texts, similarities(vectors).tolist(), strict=True)
    ]


def embed_texts(texts: Sequence[str], model: str = SENTENCE_MODEL) -> TextVectors:
    """One vector for each whole text."""
    check_extra()
    _check_count(texts)
    encoder = sentence_model(model)
    tokenizer = load(encoder.tokenizer)
    counts = [tokenizer.count(text, add_special=True, parse_special=True) for text in texts]
    return TextVectors(
        list(texts),
        encoder.encode(list(texts), show_progress_bar=False),
        counts,
        encoder.max_seq_length,
    )
