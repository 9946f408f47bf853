"""The parts of an Office file (a zip of XML) and the links between them.

Namespaces are dropped, so that the strict and the usual flavour, and files with macros or templates, read alike.
"""

import posixpath
import zipfile
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..._shared import limits
from . import refusals


class Link(NamedTuple):
    kind: str
    # A part's name, or an address outside the file.
    target: str


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        # Part names ignore case, and some programs write them with backslashes.
        self._entries = {entry.filename.replace("\\", "/").lower(): entry for entry in archive.infolist()}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._entries

    def open(self, part: str) -> IO[bytes]:
        return self._archive.open(self._entries[part.lower()])

    def xml(self, part: str) -> Element:
        if self._entries[part.lower()].file_size > limits.XML_PART_BYTES:
            raise refusals.too_large(f"its text unpacks to more than {limits.XML_PART_BYTES // limits.MB} MB")
        with self.open(part) as stream:
            root = ElementTree.parse(stream).getroot()
        for element in root.iter():
            element.tag = local(element.tag)
            if element.attrib:
                element.attrib = {_attribute(name): value for name, value in element.items()}
        return root

    def links(self, part: str) -> dict[str, Link]:
        """What `part` points to, by id; "" is the package itself. Links to missing parts are left out."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        links = {}
        for link in self.xml(listing) if listing in self else ():
            target, outside = link.get("Target", ""), link.get("TargetMode") == "External"
            if not outside:
                target = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
                target = target if target in self else unquote(target)
            if outside or target in self:
                links[link.get("Id", "")] = Link(link.get("Type", "").rpartition("/")[2], target)
        return links

    def related(self, part: str, kind: str) -> list[str]:
        return [link.target for link in self.links(part).values() if link.kind == kind and link.target in self]


def is_locked(entry: zipfile.ZipInfo) -> bool:
    return bool(entry.flag_bits & 1)


def local(name: str) -> str:
    return name.rpartition("}")[2]


def _attribute(name: str) -> str:
    # An element may have both an id of its own and a link's.
    return "link" if name.endswith("/relationships}id") else local(name)


def setting(element: Element | None, path: str, default: str = "") -> str:
    """The `val` of the element at `path`, which is how Office stores most settings."""
    found = None if element is None else element.find(path)
    return default if found is None else found.get("val", "true")
