"""From a live view's subject and texts to the library's results."""

import io
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

import tokviz
from tokviz import limits
from tokviz.analysis.compare.comparison import Comparison
from tokviz.analysis.inspect.marks import marks
from tokviz.app.state import workload
from tokviz.app.state.samples import SAMPLES, example_requests
from tokviz.app.state.workspace import DraftName, Subject, Workspace
from tokviz.core.edits import TextEdit, after_edit
from tokviz.core.tokenizer import Tokenization
from tokviz.errors import TokvizError
from tokviz.readers.id_lists import IdList, SeveralListsError, read_ids
from tokviz.view.payloads.blocks import Blocks
from tokviz.view.payloads.lanes import LaneBlocks
from tokviz.view.payloads.tokens import TokenBlocks

if TYPE_CHECKING:
    from tokviz.analysis.prompts.chats import Chat, ChatComparison
    from tokviz.analysis.prompts.prefixes import SharedPrefix
    from tokviz.readers.requests.conversation import Request

TOO_LONG = "Use the tokviz command for longer texts."


class Results:
    def __init__(self, workspace: Workspace, subject: Subject) -> None:
        self._workspace, self.subject = workspace, subject

    def example(self, draft: DraftName) -> str:
        """What the tab gives a draft before the visitor types."""
        if draft == "Text":
            return SAMPLES["Prose"]
        if draft == "IDs":
            ids = (t.encode(SAMPLES["Prose"]).tolist() for t in self.subject.tokenizers)
            return " ".join(map(str, next(ids, ())))
        return example_requests()[draft]

    def text(self, index: int = 0) -> str:
        if self.subject.problem:
            raise TokvizError(self.subject.problem)
        if not self.subject.drafts:
            return self._file_text()
        if (draft := self._workspace.drafts.get(self.subject.drafts[index])) is None:
            raise TokvizError("The server doesn't have your text yet. Try again.")
        if len(draft.text) > limits.APP_TEXT_BYTES // 4:
            size = len(draft.text.encode(errors="replace"))
            limits.check_size("The text", size, limits.APP_TEXT_BYTES, TOO_LONG)
        return draft.text

    def _file_text(self) -> str:
        from tokviz.readers.text_files import read_text

        if (file := self.subject.file) is None:
            raise TokvizError("Upload a text file to see its tokens.")
        return "".join(read_text(io.BytesIO(file.data), file.name, file.encoding))

    def id_list(self) -> IdList:
        """The list that the visitor chose, if this text has one of that name."""
        chosen = self.subject.id_field
        try:
            found = read_ids(self.text())
        except SeveralListsError as error:
            if chosen not in error.fields:
                raise
            return read_ids(self.text(), chosen)
        return read_ids(self.text(), chosen) if chosen in found.others else found

    def tokenizations(self, edit: TextEdit | None = None) -> list[Tokenization]:
        """A lane for each tokenizer. `edit` is what was done to the text that is on show."""
        subject, shown = self.subject, self._workspace.shown
        if subject.drafts == ("IDs",):
            ids = self.id_list().ids
            lanes = [subject.tokenizers[0].from_ids(ids)]
        else:
            text, lanes = self.text(), []
            for number, tokenizer in enumerate(subject.tokenizers):
                tokens = None
                if edit and shown:
                    before = shown.blocks.lanes[number]
                    tokens = after_edit(before, edit, parse_special=subject.parse_special)
                if tokens is None:
                    tokens = tokenizer.tokenize(text, **subject.switches)
                lanes.append(tokens)
        return [replace(lanes[0], scores=subject.measured)] if subject.measured else lanes

    def comparison(self, edit: TextEdit | None = None) -> Comparison:
        lanes = self.tokenizations(edit)
        return Comparison(lanes[0].text, lanes)

    def _request(self, index: int = 0) -> "Request":
        from tokviz.readers.requests.bodies import parse_request

        text = self.text(index)
        try:
            return parse_request(text)
        except TokvizError as error:
            if self.subject.kind != "prefix":
                raise
            raise TokvizError(f"{('First', 'Second')[index]} request: {error.problem}") from error

    def chat(self) -> "Chat":
        return tokviz.chat(
            self._request(), *self.subject.tokenizers, training=self.subject.training
        )

    def chats(self) -> "ChatComparison":
        from tokviz.analysis.prompts.chats import compare_chats

        subject = self.subject
        return compare_chats(
            self._request(),
            subject.tokenizers,
            training=subject.training,
            price=dict(subject.prices),
        )

    def prefix(self) -> "SharedPrefix":
        return tokviz.shared_prefix(self._request(0), self._request(1), *self.subject.tokenizers)

    def blocks(self, edit: TextEdit | None = None) -> Blocks:
        if self.subject.kind == "tokens":
            return self._token_blocks(edit)
        if self.subject.kind == "lanes":
            return LaneBlocks(self.comparison(edit))
        is_own = any(tokenizer.origin.path is None for tokenizer in self.subject.tokenizers)
        with workload.turn_for_own_template() if is_own else nullcontext():
            return self._request_blocks()

    def _request_blocks(self) -> Blocks:
        from tokviz.view.payloads.requests import ModelsBlocks, RequestBlocks

        if self.subject.kind == "request":
            return RequestBlocks(self.chat(), limit=self.subject.limit)
        if self.subject.kind == "models":
            return ModelsBlocks(self.chats())
        prefix = self.prefix()
        return RequestBlocks(prefix.chats[1], prefix)

    def _token_blocks(self, edit: TextEdit | None) -> TokenBlocks:
        subject, (tokens,) = self.subject, self.tokenizations(edit)
        glitches = self._workspace.glitches.get(tokens.tokenizer.origin.sha256)
        found = marks(tokens, budget=subject.limit, glitches=glitches, **subject.switches)
        if subject.drafts != ("IDs",):
            return TokenBlocks(tokens, found.tags, notices=found.notes)
        notes, decoded = found.notes, tokens.tokenizer.decode(tokens.ids)
        if field := self.id_list().field:
            notes.insert(0, f"These are the IDs in {field}. The rest of the text is left out.")
        return TokenBlocks(tokens, found.tags, notices=notes, decoded=decoded)
