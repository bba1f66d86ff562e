"""Send an app what a browser's tab would, and draw nothing. Tests use this too."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.request import ProxyHandler, build_opener

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from tokviz.app.server.routes import PATH
from tokviz.app.state import saved_choices
from tokviz.app.state.choices import Choices

_GREETING = re.compile(rb'"greeting", "token": "([\w-]+)"')
_open = build_opener(ProxyHandler({})).open


class Tab:
    def __init__(
        self, url: str, session: ClientConnection, keys: ClientConnection, choices: Choices
    ) -> None:
        self._url, self._session, self._keys, self._choices = url, session, keys, choices
        self.key, self.revision, self._version, self._length = "", 0, "", 0

    async def post(self, action: str, attached: bytes = b"", **message: Any) -> Any:
        body = json.dumps({"key": self.key, **message}).encode() + attached

        def send() -> Any:
            with _open(f"{self._url}{PATH}/{action}", body) as response:
                return json.load(response)

        return await asyncio.to_thread(send)

    async def _answer(self, greeting: str) -> bool:
        """Returns whether the page has stopped waiting, and must be run again."""
        memory = {"format": saved_choices.FORMAT, "choices": saved_choices.saved(self._choices)}
        memory |= {"key": "", "tokenizers": [], "files": [], "hasUnsaved": False}
        welcome = await self.post("hello", greeting=greeting, memory=memory, link=None, needs=[])
        self.key = welcome["result"]["memory"]["key"]
        return welcome["result"]["needsRerun"]

    async def open(self, page: str = "") -> str:
        """Run a page. Returns all that the server sent for it, in which its words can be found."""
        request = BackMsg()
        request.rerun_script.page_name = page
        await self._session.send(request.SerializeToString())
        sent, is_late = b"", False
        while True:
            sent += (data := await self._session.recv(decode=False))
            if (greeting := _GREETING.search(data)) and not self.key:
                is_late = await self._answer(greeting[1].decode())
            message = ForwardMsg.FromString(data)
            is_cut_short = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            if message.HasField("script_finished") and not is_cut_short:
                return await self.open(page) if is_late else sent.decode(errors="replace")

    async def upload(self, destination: str, files: Mapping[str, bytes]) -> Any:
        listed = [
            {"path": path, "size": len(data), "sent": len(data)} for path, data in files.items()
        ]
        content = b"\n" + b"".join(files.values())
        return await self.post("upload", content, destination=destination, listed=[], files=listed)

    async def paste(self, text: str, subject: str = "tokens", draft: str = "Text") -> Any:
        self._length = len(text)
        view = self._view({"inserted": text}, subject, draft)
        return self._follow(await self.post("view", **view), draft)

    async def press(self, character: str) -> Any:
        """Type at the end of Inspect's text."""
        change = {"inserted": character, "replacing": [self._version, self._length, self._length]}
        self._length += 1
        await self._keys.send(json.dumps({"key": self.key, **self._view(change, "tokens", "Text")}))
        return self._follow(json.loads(await self._keys.recv()), "Text")

    def _view(self, change: object, subject: str, draft: str) -> dict[str, Any]:
        wanted = {"revision": self.revision, "indices": [0, 1], "order": None}
        return {"subject": subject, "drafts": [draft], "changes": {draft: change}, **wanted}

    def _follow(self, reply: Any, draft: str) -> Any:
        if "revision" in (answer := reply.get("result", {})):
            self.revision, self._version = answer["revision"], answer["versions"][draft]
        return reply


@asynccontextmanager
async def new_tab(url: str, **chosen: object) -> AsyncIterator[Tab]:
    """`chosen` are the choices that it comes with, such as `compared`."""
    choices, sockets = Choices(), url.replace("http", "ws", 1)
    for name, value in chosen.items():
        getattr(choices, name).set(value)
    options: dict[str, Any] = {"proxy": None, "max_size": None, "compression": None}
    async with (
        connect(f"{sockets}/_stcore/stream", **options) as session,
        connect(f"{sockets}{PATH}/socket", **options) as keys,
    ):
        yield Tab(url, session, keys, choices)
