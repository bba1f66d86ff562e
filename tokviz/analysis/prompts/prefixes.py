"""How far two requests' prompts agree, which is all that a prompt cache can reuse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tokviz.analysis.prompts.chats import Chat, chat
from tokviz.analysis.prompts.common_start import shared_length
from tokviz.analysis.prompts.differences import uncounted_differences
from tokviz.analysis.prompts.divergence import Prompt, divergence
from tokviz.loading import TokenizerLike
from tokviz.readers.requests.bodies import RequestLike, read_request
from tokviz.readers.requests.conversation import Request
from tokviz.result import Result, ResultRows
from tokviz.wording import listed, noun


@dataclass(frozen=True, eq=False)
class SharedPrefix(Result):
    chats: tuple[Chat, Chat]
    shared_tokens: int
    # For each request, the part and the text where they diverge. None and "" if it has ended.
    parts: tuple[str | None, ...]
    texts: tuple[str, ...]
    sentence: str
    # Fields in which the requests differ, though their tokens don't show it.
    uncounted_differences: Sequence[str] = ()

    def __repr__(self) -> str:
        return f"<SharedPrefix: {self.sentence}>"

    def rows(self) -> ResultRows:
        """One for each request."""
        return [
            {"tokens": found.count, "shared_tokens": self.shared_tokens, "part": part, "text": text}
            for found, part, text in zip(self.chats, self.parts, self.texts, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "tokenizer": self.chats[0].tokenizer.name,
            "estimate": self.chats[0].tokens is None,
            "shared_tokens": self.shared_tokens,
            "counts": [found.count for found in self.chats],
            "parts": list(self.parts),
            "texts": list(self.texts),
            "sentence": self.sentence,
            "uncounted_differences": list(self.uncounted_differences),
            "notes": self.notes,
        }

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for found in self.chats for note in found.notes))


def _prompt(found: Chat) -> Prompt:
    names = [tool.name for tool in found.request.tools]
    attribution = found.attribution
    return Prompt(found.tokenizer, attribution.sequence, attribution.owners, found.parts, names)


def shared_prefix(
    first: RequestLike,
    second: RequestLike,
    tokenizer: TokenizerLike | None = None,
    *,
    training: bool = False,
) -> SharedPrefix:
    """How many tokens two requests share from the start, and where they diverge.

    The default tokenizer is that of the first request's `model`.
    """
    requests = read_request(first), read_request(second)
    model = requests[0].model or requests[1].model
    are_for_one_model = requests[1].model in ("", model)

    def count(request: Request) -> Chat:
        return chat(replace(request, model=model), tokenizer, training=training)

    chats = count(requests[0]), count(requests[1])
    if tokenizer is None and not are_for_one_model:
        names = model, requests[1].model
        sentence = (
            f"The requests name different models, {' and '.join(names)}, which share no cache."
        )
        return SharedPrefix(chats, 0, (None, None), names, sentence)
    one, other = (found.attribution.sequence for found in chats)
    size = min(len(one), len(other))
    shared = shared_length(one, other)
    about = "about " if chats[0].tokens is None else ""
    unit = noun(shared, "token")
    sentence = "The requests"
    if hidden := uncounted_differences(chats, count):
        sentence += (
            f" differ in {listed(hidden)}, which this count doesn't show and which can end a "
            "cache's match sooner. Apart from that, they"
        )
    sentence += f" share {about}{shared:,} {unit} from the start"
    prompts = list(map(_prompt, chats))
    labels: Sequence[str | None]
    if shared == size:
        ends = [(each, each.owners[size] if len(each.ids) > size else None) for each in prompts]
        labels = [None if owner is None else each.parts[owner].label for each, owner in ends]
        texts = ["" if owner is None else each.text(size, owner) for each, owner in ends]
        whole = "the first" if len(one) < len(other) else "the second"
        whole = "both" if len(one) == len(other) else whole
        sentence += f", which is {'what is counted' if hidden else 'all'} of {whole}."
    else:
        labels, texts, cause, _ = divergence(prompts, shared)
        sentence += f", of {len(one):,} and {len(other):,}. They diverge {cause}."
    if not are_for_one_model:
        sentence += " They name different models, which share no cache."
    return SharedPrefix(chats, shared, tuple(labels), tuple(texts), sentence, hidden)
