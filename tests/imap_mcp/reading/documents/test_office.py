"""Word, PowerPoint, OpenDocument and RTF."""

import struct

import docx
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from imap_mcp._shared import limits
from tests.imap_mcp.reading.documents.files import ole, read, refusal, saved, unzipped, zipped


def word(body, **parts):
    def links(targets):
        return "<R>" + "".join(f'<L Id="{k}" Type="x/{k}" Target="{v}"/>' for k, v in targets.items()) + "</R>"

    files = {f"word/{kind}.xml": f"<{kind}>{xml}</{kind}>" for kind, xml in parts.items()}
    files["word/main.xml"] = f'<document xmlns="urn:any"><body>{body}</body></document>'
    files["_rels/.rels"] = links({"officeDocument": "/word/main.xml"})
    files["word/_rels/main.xml.rels"] = links({kind: f"{kind}.xml" for kind in parts} | {"image": "../NULL"})
    return zipped(files)


def run(text):
    return f"<r><t>{text}</t></r>"


def test_word_in_reading_order():
    source = docx.Document()
    source.sections[0].header.paragraphs[0].text = "Example Ltd"
    source.sections[0].footer.paragraphs[0].text = "Registered in Sampletown"
    source.add_heading("Offer", 2)
    table = source.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Item"
    table.cell(0, 2).text = "Price"
    table.cell(1, 0).text, table.cell(1, 2).text = "Desk\nin oak", "420"
    source.add_paragraph("Sign", "List Number")
    source.add_paragraph("Return", "List Number").add_run("not for people").font.hidden = True
    source.add_paragraph("Thanks", "List Bullet")
    document = read(saved(source))
    assert [line for line in document.text.splitlines() if line] == [
        "[Header] Example Ltd",
        "## Offer",
        "| Item |  | Price |",
        "| Desk in oak |  | 420 |",
        "1. Sign",
        "2. Return",
        "- Thanks",
        "[Footer] Registered in Sampletown",
    ]
    assert document.hidden == "not for people"


def test_text_boxes_once_footnotes_controls_and_tracked_changes():
    box = f"<txbxContent><p>{run('Boxed')}</p></txbxContent>"
    both = f"<Choice><drawing>{box}</drawing></Choice><Fallback><pict>{box}</pict></Fallback>"
    body = (
        f'<p>{run("Due in ")}<del>{run("30")}</del><ins>{run("14")}</ins><r><footnoteReference id="2"/></r>'
        f"<r><AlternateContent>{both}</AlternateContent></r></p><sdt><sdtContent><p>{run('Filled')}</p></sdtContent></sdt>"
    )
    document = read(
        word(body, footnotes=f'<footnote id="0"><p/></footnote><footnote id="2"><p>{run("Days")}</p></footnote>')
    )
    assert document.text == "Due in 14[^2]\nBoxed\nFilled\n[^2]: Days"
    assert "tracked changes" in document.note


def test_clauses_have_their_numbers():
    levels = [("upperRoman", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")]
    scheme = "".join(
        f'<lvl ilvl="{n}"><numFmt val="{f}"/><lvlText val="{t}"/></lvl>' for n, (f, t) in enumerate(levels)
    )
    numbering = f'<abstractNum abstractNumId="0">{scheme}</abstractNum><num numId="1"><abstractNumId val="0"/></num>'
    body = "".join(f'<p><pPr><numPr><ilvl val="{n}"/><numId val="1"/></numPr></pPr>{run("x")}</p>' for n in "0122101")
    numbers = read(word(body, numbering=numbering)).text.split()[::2]
    assert numbers == ["I.", "I.1", "(a)", "(b)", "I.2", "II.", "II.1"]


def test_slides_in_the_order_shown_with_notes_tables_and_charts():
    source = pptx.Presentation()
    last, first = (source.slides.add_slide(source.slide_layouts[5]) for _ in range(2))
    source.slides._sldIdLst.append(source.slides._sldIdLst[0])
    first.shapes.title.text = "Plan"
    first.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    first.notes_slide.notes_text_frame.text = "Speak slowly"
    last.shapes.add_table(1, 2, 0, 0, 9, 9).table.cell(0, 1).text = "Cell"
    figures = CategoryChartData()
    figures.categories = ["Q1", "Q2"]
    figures.add_series("Sales", [3, 4.5])
    last.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, figures)
    assert [line for line in read(saved(source)).text.splitlines() if line] == [
        "[Slide 1]",
        "Plan",
        "Grouped",
        "[Notes] Speak slowly",
        "[Slide 2]",
        "|  | Cell |",
        "[Chart] Sales: Q1: 3; Q2: 4.5",
    ]


def test_open_document_text():
    note = "<note><note-citation>1</note-citation><note-body><p>net</p></note-body></note>"
    table = "<table><table-row><table-cell><p>a</p></table-cell><table-cell><p>b</p></table-cell></table-row></table>"
    content = f"<d><body><text><h>Offer</h><p>Total<s/><span>42</span>{note} only</p>{table}</text></body></d>"
    files = {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content}
    assert read(zipped(files)).text == "# Offer\nTotal 42 [Note: net] only\n| a | b |"
    files["META-INF/manifest.xml"] = "<m><file-entry><encryption-data/></file-entry></m>"
    assert refusal(zipped(files)).code == "document_locked"


def test_rtf_with_a_code_page_and_an_emoji():
    assert read(rb"{\rtf1\ansi\ansicpg1251 \'e4\'e0\par \u-10179?\u-8704?}").text == "да\n😀"


def old_word(flags=0):
    narrow, wide = "Grüße \x13 HYPERLINK x \x14here\x15\r", "会议\ra\x07b\x07\x07c\r"
    bounds = struct.pack("<3I", 0, len(narrow), len(narrow) + len(wide))
    pieces = bounds + struct.pack("<2xI2x2xI2x", 0x4000_0000 + 2 * 1024, 2048)
    table = b"\x02" + struct.pack("<I", len(pieces)) + pieces
    header = struct.pack("<2xH6xH", 0xC1, flags).ljust(0x1A2, b"\0") + struct.pack("<II", 0, len(table))
    stream = header.ljust(1024, b"\0") + narrow.encode("cp1252").ljust(1024, b"\0") + wide.encode("utf-16-le")
    return ole({"WordDocument": stream, "0Table": table})


def test_word_before_2007():
    assert read(old_word()).text == "Grüße here\n会议\na | b\nc"


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: ole({"EncryptionInfo": b"", "EncryptedPackage": b""}), "document_locked"),
        (lambda: old_word(flags=0x100), "document_locked"),
        (lambda: ole({"PowerPoint Document": b""}), "document_unsupported"),
        (lambda: old_word()[:700], "document_broken"),
        (lambda: word("")[:-40], "document_broken"),
        (lambda: word("<p>"), "document_broken"),
        (lambda: zipped({"[Content_Types].xml": "", "word/styles.xml": ""}), "document_broken"),
    ],
)
def test_the_reason_is_named(make, code):
    assert refusal(make()).code == code


@pytest.mark.parametrize("limit", ["UNPACKED_BYTES", "XML_PART_BYTES"])
def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 9_000)
    assert refusal(zipped(unzipped(word("")) | {"word/main.xml": " " * 10_000})).code == "document_too_large"
