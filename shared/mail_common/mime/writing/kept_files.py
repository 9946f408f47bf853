"""The files of a draft under an edit: those that stay keep their encoded bytes, and images keep their Content-IDs."""

from collections.abc import Sequence
from dataclasses import replace

from ..files import name_of
from ..parts import Part
from .bodies import content_id_for
from .entities import Entity, assemble, file_entity, multipart
from .fields import field, message_id, parameter, replace_field, split_fields
from .files import Attachment, fit_filename
from .saved import as_file


def _name(part: Part) -> str:
    return fit_filename(name_of(part))


def is_among(file: Attachment, parts: Sequence[Part]) -> bool:
    return any(_name(part) == fit_filename(file.filename) and as_file(part).sha256 == file.sha256 for part in parts)


def _id_of(part: Part) -> str:
    return part.content_id if message_id(part.content_id) else content_id_for(_name(part))


def content_ids(before: Sequence[Part], kept: Sequence[Part], added: Sequence[Attachment]) -> dict[str, str]:
    """The Content-ID for all that may follow `cid:`. A new file takes the place of a removed one of its name."""
    ids = {_name(part): _id_of(part) for part in reversed(kept)} | {_id_of(part): _id_of(part) for part in kept}
    for name in (fit_filename(file.filename) for file in added):
        if name not in ids:
            ids[name] = ids[content_id_for(name)] = content_id_for(name)
            ids |= {_id_of(part): ids[name] for part in before if _name(part) == name}
    return ids


def place_files(
    kept: Sequence[Part], added: Sequence[Attachment], ids: dict[str, str], shown: set[str]
) -> tuple[list[Entity], list[Entity]]:
    """The images that the HTML shows, and the other files."""
    inline: dict[str, Entity] = {}
    attached = []
    files: list[Part | Attachment] = [*kept, *added]
    for file in files:
        content_id = _id_of(file) if isinstance(file, Part) else ids[fit_filename(file.filename)]
        if content_id in shown and content_id not in inline:
            inline[content_id] = _entity(file, content_id)
        else:
            attached.append(_entity(file, None))
    return list(inline.values()), attached


def _entity(file: Part | Attachment, content_id: str | None) -> Entity:
    return _kept_file(file, content_id) if isinstance(file, Part) else file_entity(file, content_id)


def _kept_file(part: Part, content_id: str | None) -> Entity:
    entity = _as_it_is(part)
    fields, disposition = entity.fields, "inline" if content_id else "attachment"
    if part.disposition != disposition:
        header = field("Content-Disposition", [disposition, *parameter("filename", _name(part))], ";")
        fields = replace_field(fields, header.name, header)
    if content_id and content_id != part.content_id:
        fields = replace_field(fields, "content-id", field("Content-ID", [f"<{content_id}>"]))
    return replace(entity, fields=fields)


def _as_it_is(part: Part) -> Entity:
    fields = split_fields((part.header or b"").removesuffix(b"\r\n") + b"\r\n")
    return Entity(tuple(each for each in fields if each.describes_content), (part.body or b"",))


def _without(part: Part, gone: set[str]) -> list[Entity]:
    """The part less the files that go; nothing if that leaves it empty."""
    if not part.is_multipart:
        return [] if part.part_id in gone else [_as_it_is(part)]
    if not any(each.part_id in gone for each in part.walk()):
        return [_as_it_is(part)]
    children = [entity for child in part.children for entity in _without(child, gone)]
    return [multipart(part.content_type.partition("/")[2], children)] if len(children) > 1 else children


def with_files(root: Part, gone: set[str], added: Sequence[Attachment]) -> Entity:
    parts = root.children if root.content_type == "multipart/mixed" else [root]
    entities = [entity for part in parts for entity in _without(part, gone)]
    new = [file_entity(file) for file in added]
    return multipart("mixed", [*entities, *new]) if entities else assemble("", None, [], new)
