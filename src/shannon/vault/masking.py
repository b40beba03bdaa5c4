"""Replaces values with placeholders in what is bound for a model."""

import re
from typing import Any

from shannon.core.config import Config
from shannon.vault.detect import find_credentials
from shannon.vault.forms import WRAPPED
from shannon.vault.secret import Secret
from shannon.vault.spans import Span, replace, untangle
from shannon.vault.vault import LONGEST_VALUE, open_vault

_ENCODED_FIELDS = ("base64", "data")


class Masker:
    """Masks held values. Credentials that it finds are held from then on, and so can be used."""

    def __init__(self, config: Config) -> None:
        self.vault = open_vault()
        self.detects = config.flag("secrets.detect")
        self.found: list[Secret] = []
        """What was not held before."""

    def mask(self, text: str, *, cut_short: bool = False) -> str:
        """`cut_short`: the text was truncated before it came here, perhaps within a value."""
        spans = self.spans(text)
        if cut_short:
            spans = untangle(text, spans + self.vault.finder().cut_off(text))
        return replace(text, spans)

    def mask_data(self, data: Any) -> Any:
        """Mask every string of JSON-like data, and keep its shape."""
        # The first pass may mark a value that an earlier string held without a name.
        marked = len(self.found)
        masked = self._mask_strings(data)
        return masked if len(self.found) == marked else self._mask_strings(masked)

    def stream(self) -> "MaskedStream":
        return MaskedStream(self)

    def spans(self, text: str, settled: int | None = None) -> list[Span]:
        """Where the masks go. A credential that runs past `settled` may be incomplete."""
        spans = self.vault.finder().spans(text)
        credentials = find_credentials(text) if self.detects else []
        if not credentials:
            return untangle(text, spans)
        end_of_whole = len(text) if settled is None else settled
        covered = {(span.start, span.end) for span in spans}
        kinds = {
            text[start:end]: kind
            for start, end, kind in credentials
            if end <= end_of_whole and (start, end) not in covered and end - start <= LONGEST_VALUE
        }
        before = {secret.label for secret in self.vault.secrets()}
        held = self.vault.mark_found(kinds)
        if new := [secret for secret in held.values() if secret.label not in before]:
            self.found += new
            spans = self.vault.finder().spans(text)
        for start, end, _ in credentials:
            secret = held.get(text[start:end])
            spans.append(Span(start, end, secret.placeholder if secret else "[redacted]"))
        return untangle(text, spans)

    def _mask_strings(self, data: Any) -> Any:
        if isinstance(data, str):
            return self.mask(data)
        if isinstance(data, list | tuple):
            return [self._mask_strings(item) for item in data]
        if not isinstance(data, dict):
            return data
        # A mask in the bytes of an image or a PDF would only break it.
        is_media = any(re.match("image|audio|application/pdf|base64", str(data.get(key, "")))
                       for key in ("type", "mimeType"))  # fmt: skip
        return {
            key: value if is_media and key in _ENCODED_FIELDS else self._mask_strings(value)
            for key, value in data.items()
        }


class MaskedStream:
    """Masks text that arrives in pieces, holding back whatever could be the start of a value."""

    _CONTEXT = 300
    _MARGIN = 16_000

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._given = ""  # The end of what was given out, where a name for the next value may be.
        self._waiting = ""

    def feed(self, chunk: str) -> str:
        self._waiting += chunk
        margin = max(self._MARGIN, 2 * self._masker.vault.finder().longest)
        if "\n" not in chunk and len(self._waiting) < 2 * margin:
            return ""
        return self._give(max(self._safe_end(), len(self._waiting) - margin))

    def finish(self) -> str:
        return self._give(len(self._waiting))

    def _safe_end(self) -> int:
        text = self._waiting
        end = text.rfind("\n") + 1
        begin = text.rfind("-----BEGIN ", 0, end)
        if begin >= 0 and "-----END " not in text[begin:end]:
            end = text.rfind("\n", 0, begin) + 1
        finder = self._masker.vault.finder()
        for spelling in finder.multiline:
            first_line = spelling[: spelling.index("\n") + 1]
            start = text.find(first_line, max(0, len(text) - len(spelling)))
            while start >= 0 and not spelling.startswith(text[start:]):
                start = text.find(first_line, start + 1)
            if start >= 0:
                end = min(end, text.rfind("\n", 0, start) + 1)
        if finder.longest:
            for block in WRAPPED.finditer(text, 0, end):
                if block.end() == end:
                    return text.rfind("\n", 0, block.start()) + 1
        return end

    def _give(self, count: int) -> str:
        if count <= 0:
            return ""
        text = self._given + self._waiting
        start = len(self._given)
        end = start + count
        spans = []
        for span in self._masker.spans(text, settled=end):
            if span.start < end < span.end:
                end = max(start, span.start)
            elif start < span.end <= end:
                spans.append(Span(max(0, span.start - start), span.end - start, span.placeholder))
        self._given, self._waiting = text[max(0, end - self._CONTEXT) : end], text[end:]
        return replace(text[start:end], spans)
