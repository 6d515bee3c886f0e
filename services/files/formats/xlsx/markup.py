"""Finds XML elements by their byte offsets, and edits them without touching any other byte.

Elements are matched by their local names, so any prefix works, in both the transitional and the
strict namespace.
"""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

from synthmill.services.files.tables.table import BadTable

CHUNK = 1 << 14
_TAG = re.compile(rb"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
# XML can't hold these characters. A text that looks like an escape must be escaped too.
CONTROLS = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"
_NEEDS_ESCAPE = re.compile(CONTROLS + "|_(?=x[0-9A-Fa-f]{4}_)")
# Character references are right whichever encoding a part declares.
_ENCODING = "ascii", "xmlcharrefreplace"
_ESCAPES = re.compile("(?:_x[0-9A-Fa-f]{4}_)+")

# The offsets of an element's start tag and end tag, and its replacement. An end of 0 only inserts.
Splice = tuple[int, int, str]


@dataclass(slots=True)
class Element:
    tag: str  # The name with its namespace prefix.
    attributes: dict[str, str]
    start: int
    end: int = 0  # The offset of its end tag, if it has one.
    text: str = ""
    parent: str = ""  # The local name of the element that holds it.

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    @property
    def prefix(self) -> str:
        return self.tag.removesuffix(self.name)

    def is_set(self, attribute: str) -> bool:
        return self.attributes.get(attribute) in ("1", "true")


def new_parser() -> expat.XMLParserType:
    def refuse(*_: object) -> None:
        raise BadTable("the workbook's XML declares a document type, which xlsx doesn't allow")

    parser = expat.ParserCreate()
    parser.buffer_text, parser.StartDoctypeDeclHandler = True, refuse
    return parser


def parse(xml: bytes) -> list[Element]:
    """All the elements of a small part, in the order of their start tags."""
    parser, elements, unclosed = new_parser(), list[Element](), [Element("", {}, 0)]
    pieces: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        elements.append(Element(tag, attributes, parser.CurrentByteIndex, parent=unclosed[-1].name))
        unclosed.append(elements[-1])
        pieces.clear()

    def end(_: str) -> None:
        element = unclosed.pop()
        element.end, element.text = parser.CurrentByteIndex, "".join(pieces)
        pieces.clear()

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = pieces.append
    parser.Parse(xml, True)
    return elements


def named(elements: list[Element], name: str, parent: str | None = None) -> list[Element]:
    return [e for e in elements if e.name == name and parent in (None, e.parent)]


def start_tag(tag: str, attributes: dict[str, str], is_empty: bool = False) -> str:
    pairs = "".join(f" {name}={quoteattr(value)}" for name, value in attributes.items())
    return f"<{tag}{pairs}{'/' * is_empty}>"


def escape_controls(text: str) -> str:
    """Writes each character that XML can't hold as `_x0007_`, as the format prescribes."""
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unescape_controls(text: str) -> str:
    def decode(found: re.Match[str]) -> str:
        return bytes.fromhex(re.sub("[_x]", "", found[0])).decode("utf-16-be", "replace")

    return _ESCAPES.sub(decode, text) if "_x" in text else text


class Editor:
    """Copies a stream of XML, with edits. The edits must come in the order of their offsets."""

    def __init__(self, source: IO[bytes], sink: IO[bytes]) -> None:
        self._source, self._sink = source, sink
        self._buffer, self._buffer_start, self._at = source.read(CHUNK), 0, 0
        if b"\0" in self._buffer[:4]:
            raise BadTable("the workbook's XML is in UTF-16: open the workbook and save it")

    def insert(self, offset: int, xml: str) -> None:
        self.splice([(offset, 0, xml)])

    def replace(self, element: Element, xml: str) -> None:
        self.splice([(element.start, element.end, xml)])

    def update(self, element: Element, **attributes: str) -> None:
        self._advance(element.start)
        while not (tag := _TAG.match(self._buffer, self._at)):
            self._read_more()
        xml = start_tag(element.tag, element.attributes | attributes, tag[0].endswith(b"/>"))
        self._at = tag.end()
        self._sink.write(xml.encode(*_ENCODING))

    def splice(self, edits: Sequence[Splice]) -> None:
        """Makes one or more edits. The XML from the first to the last is held in memory."""
        self._advance(edits[0][0])
        last = max(edits[-1][:2])
        while self._buffer.find(b">", last - self._buffer_start) < 0:
            self._read_more(last - self._buffer_start)
        buffer, base, at, pieces = self._buffer, self._buffer_start, self._at, list[bytes]()
        for start, end, xml in edits:
            pieces += buffer[at : start - base], xml.encode(*_ENCODING)
            at = start - base
            if end:
                tag = _TAG.match(buffer, at)
                assert tag
                at = tag.end() if tag[0].endswith(b"/>") else buffer.index(b">", end - base) + 1
        self._at = at
        self._sink.write(b"".join(pieces))

    def finish(self) -> None:
        self._sink.write(self._buffer[self._at :])
        shutil.copyfileobj(self._source, self._sink)

    def _advance(self, offset: int) -> None:
        while True:
            stop = min(offset - self._buffer_start, len(self._buffer))
            self._sink.write(self._buffer[self._at : stop])
            self._at = stop
            if self._buffer_start + stop == offset:
                return
            self._read_more()

    def _read_more(self, size: int = 0) -> None:
        if not (more := self._source.read(max(size, CHUNK))):
            raise EOFError("the XML ends early")
        self._buffer_start += self._at
        self._buffer, self._at = self._buffer[self._at :] + more, 0
