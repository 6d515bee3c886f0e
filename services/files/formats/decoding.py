"""Decodes a text file, and encodes its output in the same way."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from typing import IO

import numpy as np
import pyarrow as pa

from synthmill.domains.text.columns import cooked
from synthmill.search.program.errors import excerpt
from synthmill.services.files import compression
from synthmill.services.files.tables.table import BadTable

_UNICODE = "utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"
_BLOCK_CHARACTERS = 1 << 20


class TextFile:
    """A text file in the encoding of its byte order mark, or else the user's, or else UTF-8."""

    def __init__(self, file: IO[bytes], encoding: str | None) -> None:
        start = file.read(4)
        marked = next((name for name in _UNICODE if start.startswith("\ufeff".encode(name))), None)
        try:
            name = codecs.lookup(marked or encoding or "utf-8").name
            "".encode(name)
        except LookupError:
            raise BadTable(f"there is no encoding {excerpt(encoding)}: try cp1252") from None
        # These three codecs would write a byte order mark that the file doesn't have.
        self.encoding = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(
            name, name
        )
        self.mark = "\ufeff".encode(marked) if marked else b""
        file.seek(len(self.mark))
        # Blocks are wanted in UTF-8. Latin-1 passes a file that is so already through unchanged,
        # and several times as fast.
        self._passes_through = self.encoding == "utf-8"
        self._text = TextIOWrapper(
            file, "latin-1" if self._passes_through else self.encoding, newline=""
        )

    def skip(self, text: str) -> None:
        """Passes over this text, which comes next."""
        with self._decoding():
            self._text.read(len(text.encode() if self._passes_through else text))

    def block(self) -> bytes:
        """Returns the next run of whole lines in UTF-8, which is empty at the end."""
        with self._decoding():
            return self._as_utf8(self._text.read(_BLOCK_CHARACTERS) + self._text.readline())

    def line(self) -> bytes:
        with self._decoding():
            return self._as_utf8(self._text.readline())

    def head(self) -> str:
        """Returns the first block, and rewinds."""
        text = self.block().decode()
        self.rewind()
        if "\0" in text[:4]:
            raise BadTable("the file is binary, or UTF-16 with no BOM: try --encoding utf-16-le")
        return text

    def rewind(self) -> None:
        self._text.seek(len(self.mark))

    def encode(self, utf8: bytes | memoryview) -> bytes | memoryview:
        try:
            return utf8 if self.encoding == "utf-8" else str(utf8, "utf-8").encode(self.encoding)
        except UnicodeEncodeError as error:
            letter = excerpt(error.object[error.start])
            raise BadTable(f"{self.encoding} has no {letter}: save the file as UTF-8") from None

    def _as_utf8(self, text: str) -> bytes:
        if not self._passes_through:
            return text.encode()
        data = text.encode("latin-1")
        cooked(np.array([0, len(data)]), data, pa.string()).validate(full=True)
        return data

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except compression.DAMAGE as error:
            raise BadTable(f"the compressed file is damaged: {error}") from None
        except (UnicodeError, pa.ArrowInvalid):
            raise BadTable(
                f"the text is not {self.encoding.upper()}: name its encoding with --encoding. "
                "Excel's CSV is often cp1252"
            ) from None
