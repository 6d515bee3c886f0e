"""The zip file of a workbook: its parts, their relationships, and a copy with some parts edited."""

import posixpath
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from synthmill.services.files.formats.xlsx.markup import Editor, Element, named, parse
from synthmill.services.files.tables.table import BadTable

_CONTENT_TYPES = "[content_types].xml"
_MAX_BYTES_IN_MEMORY = 16 << 20
_COMPRESSION = 3  # zlib's default takes three times as long, for a file that is a tenth smaller.
_ZIP64 = 2_000_000_000  # A larger part needs this extension, which some readers lack.


class Relationship(NamedTuple):
    kind: str  # The last word of its type, which the strict and the transitional form share.
    part: str
    element: Element


def _part_name(path: str) -> str:
    """Names of parts ignore case, and some programs write them with backslashes."""
    return posixpath.normpath(unquote(path).replace("\\", "/")).lstrip("/").lower()


def _relationships_of(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


class Package:
    def __init__(self, file: IO[bytes], megabytes: int) -> None:
        self.max_bytes = megabytes << 20
        self.too_large = BadTable(f"a workbook may unpack to {megabytes:,} MB: save it as CSV")
        self.zip = ZipFile(file)  # Threads share this one reader, and so its lock on the file.
        # zipfile reads no further than a part's stated size.
        if sum(info.file_size for info in self.zip.infolist()) > self.max_bytes:
            raise self.too_large
        self.parts = {_part_name(info.filename): info for info in self.zip.infolist()}

    def open(self, part: str) -> IO[bytes]:
        return self.zip.open(self._info(part))

    def elements(self, part: str) -> list[Element]:
        """Parses a whole part. A sheet and the shared strings are streamed instead.

        The limit on size is lower here, since elements take far more memory than their XML.
        """
        if (info := self._info(part)).file_size > self.max_bytes // 16:
            raise BadTable(
                f"the workbook's part {info.filename} unpacks to over "
                f"{self.max_bytes >> 24:,} MB: save the sheet as CSV"
            )
        return parse(self.zip.read(info))

    def relationships(self, part: str) -> dict[str, Relationship]:
        """Returns a part's relationships by their ids. The part "" has those of the package."""
        if (listing := _relationships_of(part)) not in self.parts:
            return {}
        return {
            element.attributes["Id"]: Relationship(
                element.attributes["Type"].rpartition("/")[2],
                _part_name(posixpath.join(posixpath.dirname(part), element.attributes["Target"])),
                element,
            )
            for element in named(self.elements(listing), "Relationship")
        }

    def related(self, part: str, kind: str) -> list[str]:
        found = self.relationships(part).values()
        return [link.part for link in found if link.kind == kind and link.part in self.parts]

    def _info(self, part: str) -> ZipInfo:
        if part not in self.parts:
            raise BadTable(f"the workbook is damaged: it lacks its part {part}")
        return self.parts[part]


class EditedPackage(ExitStack):
    """Holds the edited parts until all are ready, so that a refusal comes before any output."""

    def __init__(self, package: Package) -> None:
        super().__init__()
        self._package, self._edited, self._removed = package, dict[str, IO[bytes]](), set[str]()

    @contextmanager
    def edit(self, part: str) -> Iterator[Editor]:
        """Yields an editor for a part. Each part can be edited only once."""
        self._edited[part] = self.enter_context(SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY))  # noqa: SIM115
        with self._package.open(part) as source:
            yield (editor := Editor(source, self._edited[part]))
            editor.finish()

    def remove(self, owner: str, kind: str) -> None:
        """Removes the parts of one kind that another part refers to, and every mention of them."""
        links = [link for link in self._package.relationships(owner).values() if link.kind == kind]
        if not links:
            return
        self._removed |= {link.part for link in links}
        with self.edit(_relationships_of(owner)) as editor:
            for link in links:
                editor.replace(link.element, "")
        with self.edit(_CONTENT_TYPES) as editor:
            for entry in named(self._package.elements(_CONTENT_TYPES), "Override"):
                if _part_name(entry.attributes["PartName"]) in self._removed:
                    editor.replace(entry, "")

    def save(self, sink: IO[bytes]) -> None:
        with ZipFile(sink, "w", ZIP_DEFLATED, compresslevel=_COMPRESSION) as archive:
            for part, info in self._package.parts.items():
                if part in self._removed:
                    continue
                with self._edited.get(part) or self._package.open(part) as content:
                    size = content.tell() if part in self._edited else info.file_size
                    content.seek(0)
                    with archive.open(info.filename, "w", force_zip64=size > _ZIP64) as stored:
                        shutil.copyfileobj(content, stored)
