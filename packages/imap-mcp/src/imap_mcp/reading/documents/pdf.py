"""A PDF's text, form fields and comments; and a picture of a page that has no text to give."""

import ctypes
import itertools
from collections.abc import Callable, Iterator

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from ..._shared import limits
from . import refusals
from .document import Document, from_lines, pages_read, sentences
from .layout import page_text

# A page that is mostly a picture and has less text than this is a scan with a stamp or a fax line on it.
_STAMP_CHARS = 200
_RANGES_NAMED = 30
_BUTTONS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def read_pdf(data: bytes, page: int) -> Document:
    pdf = _open(data)
    scans: list[int] = []
    hidden: list[str] = []
    document = from_lines("application/pdf", _lines(pdf, scans, hidden), hidden=hidden, pages=len(pdf))
    if not scans:
        return document
    if len(scans) == len(pdf):
        if page not in scans:
            raise refusals.no_such_page(len(pdf))
        note = "This PDF is a scan: its pages are pictures, without text."
    else:
        note = f"These pages are pictures, whose content is not in the text: {_ranges(scans)}."
    document = document._replace(note=sentences(document.note if document.text else "", note), pictures=scans)
    return _with_picture(document, pdf, page) if page in scans else document


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise refusals.locked() from error
        raise
    pdf.init_forms()
    return pdf


def _lines(pdf: pdfium.PdfDocument, scans: list[int], hidden: list[str]) -> Iterator[str]:
    """The text, page by page. The index of each page that has to be looked at is added to `scans`."""
    for index in range(pages_read(len(pdf))):
        try:
            page = pdf[index]
        except pdfium.PdfiumError:
            if len(pdf) == 1:
                raise
            yield f"\n[Page {index + 1} is damaged and could not be read]"
            continue
        text = page_text(page, hidden)
        if _is_picture(page, text):
            scans.append(index)
        if content := list(filter(None, [text, *_annotations(pdf, page)])):
            if len(pdf) > 1:
                yield f"\n[Page {index + 1}]"
            yield from content
        page.close()
    for index in range(pdf.count_attachments()):
        yield f"[Embedded file, not opened: {pdf.get_attachment(index).get_name()}]"


def _is_picture(page: pdfium.PdfPage, text: str) -> bool:
    if not text:
        return bool(raw.FPDFPage_CountObjects(page))  # a blank page has nothing to show
    if len(text) > _STAMP_CHARS:
        return False
    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _annotations(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    """What was typed into a form or onto the page, which is no part of the page's own text."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        if subtype == raw.FPDF_ANNOT_WIDGET and pdf.formenv:
            yield _field(pdf.formenv, annotation)
        elif subtype not in (raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_LINK):
            comment = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            yield comment and f"[Comment] {comment}"
        raw.FPDFPage_CloseAnnot(annotation)


def _field(form: object, annotation: object) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
    if kind in _BUTTONS and not raw.FPDFAnnot_IsChecked(form, annotation):
        value = "not ticked" if kind == raw.FPDF_FORMFIELD_CHECKBOX else ""
    # The tooltip is written for people; the name is often just "Text7".
    label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
    return value and f"[Field] {label or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)}: {value}"


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """PDFium gives a string in two calls: one for its size, one to fill a buffer."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return "\n".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").splitlines()).strip()


def _with_picture(document: Document, pdf: pdfium.PdfDocument, index: int) -> Document:
    from .images import encode

    page = pdf[index]
    image, image_type = encode(page.render(scale=limits.IMAGE_SIDE_PIXELS / max(page.get_size())).to_pil())
    note = sentences(document.note, f"The image is page {index + 1} of {len(pdf)}.")
    return document._replace(image=image, image_type=image_type, note=note)


def _ranges(indexes: list[int]) -> str:
    """Page numbers as people write them: 1, 4-6."""
    runs = [[index + 1 for _, index in run] for _, run in itertools.groupby(enumerate(indexes), lambda p: p[1] - p[0])]
    named = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:_RANGES_NAMED])
    return named + (" and later ones" if runs[_RANGES_NAMED:] else "")
