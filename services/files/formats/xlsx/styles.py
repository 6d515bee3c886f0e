"""The cell styles of a workbook, of which only the number formats are read or added to."""

from synthmill.services.files.formats.xlsx.format_codes import BUILT_IN, GENERAL
from synthmill.services.files.formats.xlsx.markup import Element, named, start_tag
from synthmill.services.files.formats.xlsx.package import EditedPackage, Package

_FIRST_CUSTOM_ID = 164


class Styles:
    """A style is identified by a cell's `s` attribute, and a number format by its id or code."""

    def __init__(self, package: Package, book: str) -> None:
        self._part = next(iter(package.related(book, "styles")), "")
        self._elements = package.elements(self._part) if self._part else []
        self._custom = {
            int(element.attributes["numFmtId"]): element.attributes.get("formatCode", GENERAL)
            for element in named(self._elements, "numFmt", "numFmts")
        }
        self._codes_by_id = BUILT_IN | self._custom
        self._styles = dict(enumerate(named(self._elements, "xf", "cellXfs")))
        self._ids = {
            str(index): int(style.attributes.get("numFmtId", 0))
            for index, style in self._styles.items()
        }
        self._added_styles: dict[tuple[str, int], str] = {}
        self._added_ids: dict[str, int] = {}
        self._added_formats: dict[int, str] = {}

    def format_id(self, style: str) -> int:
        return self._ids.get(style, self._added_ids.get(style, 0))

    def code(self, format_id: int) -> str:
        return self._codes_by_id.get(format_id, GENERAL)

    def id_of(self, code: str) -> int:
        """Returns the id of a format, which is added if the workbook lacks it."""
        for format_id, own in self._codes_by_id.items():
            if own == code:
                return format_id
        format_id = max(_FIRST_CUSTOM_ID - 1, *self._used_ids()) + 1
        self._codes_by_id[format_id] = self._added_formats[format_id] = code
        return format_id

    def with_format(self, style: str, format_id: int) -> str | None:
        """A style that differs only in its number format, or None if the workbook lacks `style`."""
        if self.format_id(style) == format_id:
            return style
        if style not in self._ids:
            return None
        index = str(len(self._styles) + len(self._added_styles))
        index = self._added_styles.setdefault((style, format_id), index)
        self._added_ids[index] = format_id
        return index

    def save(self, package: EditedPackage) -> None:
        if not self._added_styles:
            return
        root, styles = self._elements[0], named(self._elements, "cellXfs")[0]
        with package.edit(self._part) as editor:
            if self._added_formats:
                old = named(self._elements, "numFmts", root.name)
                if old:
                    editor.replace(old[0], self._formats_xml(root.prefix))
                else:
                    editor.insert(self._elements[1].start, self._formats_xml(root.prefix))
            editor.update(styles, count=str(len(self._styles) + len(self._added_styles)))
            for style, format_id in self._added_styles:
                editor.insert(styles.end, self._style_xml(self._styles[int(style)], format_id))

    def _used_ids(self) -> list[int]:
        """Includes the ids that conditional formats define for themselves."""
        defined = named(self._elements, "numFmt")
        return [*self._codes_by_id, *(int(element.attributes["numFmtId"]) for element in defined)]

    def _formats_xml(self, prefix: str) -> str:
        formats = [
            start_tag(f"{prefix}numFmt", {"numFmtId": str(format_id), "formatCode": code}, True)
            for format_id, code in (self._custom | self._added_formats).items()
        ]
        return f'<{prefix}numFmts count="{len(formats)}">{"".join(formats)}</{prefix}numFmts>'

    def _style_xml(self, style: Element, format_id: int) -> str:
        attributes = style.attributes | {"numFmtId": str(format_id), "applyNumberFormat": "1"}
        attributes.pop("quotePrefix", None)  # This attribute would mark the cell as text.
        children = "".join(
            start_tag(child.tag, child.attributes, True)
            for child in self._elements
            if style.start < child.start < style.end and child.name in ("alignment", "protection")
        )
        return f"{start_tag(style.tag, attributes)}{children}</{style.tag}>"
