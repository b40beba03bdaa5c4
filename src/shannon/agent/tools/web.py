"""WebFetch."""

import asyncio
import re
from contextlib import suppress
from html.parser import HTMLParser
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from shannon import __version__
from shannon.agent.tools.tool import Invocation, Output
from shannon.core.errors import UserError

if TYPE_CHECKING:
    import httpx2

MAX_BYTES = 5_000_000
MAX_SECONDS = 60
MAX_REDIRECTS = 10
_TEXT_TYPES = re.compile(r"^$|^text/|json|xml|javascript|yaml|toml")
_HIDDEN = {"script", "style", "noscript", "template", "svg"}
_OPENINGS = (
    dict.fromkeys(("p", "table", "ul", "ol", "dl", "blockquote", "section", "title"), "\n\n")
    | dict.fromkeys(("div", "br", "tr", "dt", "dd"), "\n")
    | {f"h{level}": f"\n\n{'#' * level} " for level in range(1, 7)}
    | {"li": "\n- ", "td": " | ", "th": " | ", "pre": "\n\n```\n"}
)


async def fetch(invocation: Invocation) -> Output:
    await asyncio.to_thread(import_module, "httpx2")
    import httpx2

    headers = {"user-agent": f"shannon/{__version__}", "accept": "text/markdown, text/*, */*;q=0.5"}
    client = await asyncio.to_thread(httpx2.AsyncClient, headers=headers, timeout=MAX_SECONDS)
    try:
        async with client, asyncio.timeout(MAX_SECONDS):
            return await _follow(client, httpx2.URL(invocation.get("url")))
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        problem = f"The page was not fetched: {str(error) or type(error).__name__}"
        raise UserError(
            problem, fix="Check the address: it starts with http:// or https://."
        ) from None


async def _follow(client: "httpx2.AsyncClient", url: "httpx2.URL") -> Output:
    for _ in range(MAX_REDIRECTS):
        async with client.stream("GET", url) as response:
            if response.next_request is None:
                return await _content(response)
            target = response.next_request.url
        if target.host != url.host:  # The gate has judged one host only.
            return Output(f"It redirects to another host. To follow, fetch {target}")
        url = target
    raise UserError(f"It redirects more than {MAX_REDIRECTS} times.", fix="Try another address.")


async def _content(response: "httpx2.Response") -> Output:
    kind = response.headers.get("content-type", "").partition(";")[0].lower()
    if not _TEXT_TYPES.search(kind):
        raise UserError(f"The page is {kind}, not text.", fix="Download it with a command.")
    raw = bytearray()
    async for chunk in response.aiter_bytes():
        raw += chunk
        if len(raw) > MAX_BYTES:
            raise UserError("The page is larger than 5 MB.", fix="Download it with a command.")
    text = raw.decode(response.encoding or "utf-8", "replace")
    if "html" in kind:
        text = await asyncio.to_thread(_PageReader(str(response.url)).text_of, text)
    if response.is_success:
        return Output(text or "The page is empty.")
    return Output(f"Status {response.status_code}\n{text}", failed=True)


class _PageReader(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self._url = url
        self._pieces: list[str] = []
        self._hidden = 0
        self._preformatted = False
        self._link = ""

    def text_of(self, page: str) -> str:
        self.feed(page)
        self.close()
        lines = (line.rstrip() for line in "".join(self._pieces).split("\n"))
        return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._hidden += tag in _HIDDEN
        self._preformatted |= tag == "pre"
        self._pieces.append(_OPENINGS.get(tag, ""))
        address = dict(attrs).get("href") or "#"
        if tag == "a" and not self._hidden and not address.startswith(("#", "javascript:")):
            with suppress(ValueError):
                self._link = urljoin(self._url, address)
                self._pieces.append("[")

    def handle_endtag(self, tag: str) -> None:
        if tag in _HIDDEN:
            self._hidden = max(0, self._hidden - 1)
        elif tag == "a" and self._link:
            self._pieces.append(f"]({self._link})")
            self._link = ""
        elif tag == "pre":
            self._preformatted = False
            self._pieces.append("\n```\n\n")
        elif _OPENINGS.get(tag, "").startswith("\n\n"):
            self._pieces.append("\n\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self._pieces.append(data if self._preformatted else re.sub(r"\s+", " ", data))
