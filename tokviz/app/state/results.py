"""From a workspace's texts and choices to the library's results."""

import io
from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING

import tokviz
from tokviz import limits
from tokviz.analysis.compare.comparison import Comparison
from tokviz.analysis.inspect.marks import marks
from tokviz.app.state.samples import SAMPLES, example_requests
from tokviz.app.state.workspace import Subject, Workspace
from tokviz.core.edits import Edit, after_edit
from tokviz.core.scores import Scores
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
    def __init__(self, workspace: Workspace) -> None:
        if workspace.subject is None:
            raise TokvizError("The page is still loading. Try again.")
        self._workspace = workspace
        self.subject: Subject = workspace.subject

    @property
    def set_up(self) -> Hashable:
        """Changes whenever the same text would be drawn differently."""
        workspace = self._workspace
        choices = workspace.add_special, workspace.parse_special, workspace.training
        return self.subject, choices, self._measured, workspace.budget, workspace.id_field

    @property
    def _measured(self) -> Scores | None:
        workspace = self._workspace
        if self.subject.kind == "tokens" and workspace.use_measured:
            return workspace.measured.get(self.subject.tokenizers[0])
        return None

    def example(self, draft: str) -> str:
        """What a draft holds before the visitor types."""
        if draft == "Text":
            return SAMPLES["Prose"]
        if draft == "IDs":
            return " ".join(map(str, self.subject.tokenizers[0].encode(SAMPLES["Prose"]).tolist()))
        return example_requests()[draft]

    def text(self, index: int = 0) -> str:
        if not self.subject.drafts:
            return self._file_text()
        name = self.subject.drafts[index]
        draft = self._workspace.drafts.get(name)
        text = self.example(name) if draft is None else draft.text
        if len(text) > limits.APP_TEXT_BYTES // 4:
            size = len(text.encode(errors="replace"))
            limits.check_size("The text", size, limits.APP_TEXT_BYTES, TOO_LONG)
        return text

    def _file_text(self) -> str:
        from tokviz.readers.text_files import read_text

        if (upload := self._workspace.upload) is None:
            raise TokvizError("Upload a text file to see its tokens.")
        limits.check_size(upload.name, len(upload.data), limits.APP_TEXT_BYTES, TOO_LONG)
        return "".join(
            read_text(io.BytesIO(upload.data), upload.name, self._workspace.file_encoding)
        )

    def _id_list(self) -> IdList:
        try:
            return read_ids(self.text())
        except SeveralListsError as error:
            if self._workspace.id_field not in error.fields:
                raise
            return read_ids(self.text(), self._workspace.id_field)

    def tokenizations(self, edit: Edit | None = None) -> list[Tokenization]:
        """A lane for each tokenizer. `edit` is what was done to the text that is on show."""
        workspace, tokenizers = self._workspace, self.subject.tokenizers
        if self.subject.drafts == ("IDs",):
            lanes = [tokenizers[0].from_ids(self._id_list().ids)]
        else:
            text, lanes = self.text(), []
            for number, tokenizer in enumerate(tokenizers):
                tokens = None
                if edit and workspace.shown:
                    before = workspace.shown.blocks.lanes[number]
                    tokens = after_edit(before, edit, parse_special=workspace.parse_special)
                if tokens is None:
                    tokens = tokenizer.tokenize(text, **workspace.switches)
                lanes.append(tokens)
        return [replace(lanes[0], scores=self._measured)] if self._measured else lanes

    def comparison(self, edit: Edit | None = None) -> Comparison:
        lanes = self.tokenizations(edit)
        return Comparison(lanes[0].text, lanes)

    def _request(self, index: int = 0) -> "Request":
        from tokviz.readers.requests.bodies import parse_request

        try:
            return parse_request(self.text(index))
        except TokvizError as error:
            if self.subject.kind != "prefix":
                raise
            raise TokvizError(f"{('First', 'Second')[index]} request: {error.problem}") from error

    def chat(self) -> "Chat":
        return tokviz.chat(
            self._request(), *self.subject.tokenizers, training=self._workspace.training
        )

    def chats(self) -> "ChatComparison":
        from tokviz.analysis.prompts.chats import compare_chats

        return compare_chats(
            self._request(), self.subject.tokenizers, training=self._workspace.training
        )

    def prefix(self) -> "SharedPrefix":
        return tokviz.shared_prefix(self._request(0), self._request(1), *self.subject.tokenizers)

    def blocks(self, edit: Edit | None = None) -> Blocks:
        if self.subject.kind == "tokens":
            return self._token_blocks(edit)
        if self.subject.kind == "lanes":
            return LaneBlocks(self.comparison(edit))
        from tokviz.view.payloads.requests import ModelsBlocks, RequestBlocks

        if self.subject.kind == "request":
            return RequestBlocks(self.chat())
        if self.subject.kind == "models":
            return ModelsBlocks(self.chats())
        prefix = self.prefix()
        return RequestBlocks(prefix.chats[1], prefix)

    def _token_blocks(self, edit: Edit | None) -> TokenBlocks:
        workspace, (tokens,) = self._workspace, self.tokenizations(edit)
        glitches = workspace.glitches.get(tokens.tokenizer.origin.sha256)
        if self.subject.drafts != ("IDs",):
            tags, notes = marks(
                tokens, budget=workspace.budget, glitches=glitches, **workspace.switches
            )
            return TokenBlocks(tokens, tags, notices=notes)
        tags, notes = marks(tokens, glitches=glitches)
        if field := self._id_list().field:
            notes.insert(0, f"These are the IDs in {field}. The rest of the text is left out.")
        return TokenBlocks(tokens, tags, notices=notes, decoded=tokens.tokenizer.decode(tokens.ids))
