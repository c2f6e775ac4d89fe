"""A document as a Word file, set the way journals ask for manuscripts."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from io import BytesIO

import docx
from docx.document import Document as WordFile
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.section import Section
from docx.shared import Cm, Emu, Pt
from docx.text.paragraph import Paragraph as WordParagraph
from docx.text.parfmt import ParagraphFormat

from latentia.document.blocks import (
    Block,
    Bullets,
    Document,
    Figure,
    Heading,
    Notice,
    Paragraph,
    Reference,
    Table,
    labels,
    note_lead,
    plain,
)
from latentia.document.figure_files import chart_bytes
from latentia.document.house_style import with_typography
from latentia.document.word_tables import (
    LANDSCAPE,
    PORTRAIT,
    Typesetting,
    lay_out,
    runs_xml,
    table_xml,
)
from latentia.messages import Language, say
from latentia.messages.marks import italic, joined

LATIN, SONG, HEI = "Times New Roman", "宋体", "黑体"
UNUSED_PARTS = "/thumbnail", "/stylesWithEffects"
TALLEST_FIGURE = Cm(21.5)  # leaves room on the page for a caption and a note

# Name: size, whether it heads something, space before and after in points, line spacing.
STYLES = {
    "Normal": (12, False, 0, 0, 1.0),
    "Body Text": (12, False, 0, 6, 1.3),
    "List Bullet": (12, False, 0, 6, 1.3),
    "Bibliography": (10.5, False, 0, 3, 1.15),
    "Notice": (11, False, 3, 6, 1.15),
    "Title": (18, True, 0, 6, 1.0),
    "Subtitle": (11, False, 0, 18, 1.0),
    "Heading 1": (14, True, 16, 8, 1.0),
    "Heading 2": (12, True, 12, 6, 1.0),
    "Heading 3": (11, True, 10, 4, 1.0),
    "Caption": (10.5, True, 10, 5, 1.0),
    "Table Text": (10.5, False, 2, 2, 1.0),
    "Table Note": (9, False, 4, 12, 1.0),
    "Header": (12, False, 0, 0, 1.0),
    "Footer": (9, False, 0, 0, 1.0),
}


def begin_word(document: Document) -> Callable[[], bytes]:
    """The .docx file, on A4 with a turned page for each table that needs one.

    Its pictures may not be drawn yet. Calling the result adds them, and gives the bytes.
    """
    document = with_typography(document) if document.style else document
    file, lang = _blank_file(document), document.lang
    names = labels(document.blocks, lang)
    largest = 9 if document.style else 10.5  # at which nearly all of a paper's tables are alike
    layouts = {key: lay_out(table, largest) for key, table in document.tables.items()}
    turned, frames = _turned_pages(document.blocks, layouts), []

    _shape(file.sections[0], landscape=any(turned[:1]))
    _comment(file, _write(file, "Title", document.title, lang), document.comments)
    if document.subtitle:
        _write(file, "Subtitle", document.subtitle, lang)
    for index, block in enumerate(document.blocks):
        if index and turned[index] != turned[index - 1]:
            _turn_page(file, landscape=turned[index])
        match block:
            case Heading(text, level):
                heading = _write(file, f"Heading {min(max(level, 1), 3)}", text, lang)
                if document.is_apa_paper and text == say("report-heading-references", lang):
                    heading.paragraph_format.page_break_before = True
            case Reference(text):
                _write(file, "Bibliography", text, lang)
            case Paragraph(text, comments):
                _comment(file, _write(file, "Body Text", text, lang), comments)
            case Bullets(items):
                for item in items:
                    _write(file, "List Bullet", item, lang)
            case Notice(text, kind):
                _write(file, "Notice", text, lang, say(f"document-{kind}", lang))
            case Table():
                _add_table(file, layouts[block.key], names[block.key], document)
            case Figure():
                frames.append((_add_frame(file, block, names[block.key], document), block))
    return partial(_finish, file, frames)


def _finish(file: WordFile, frames: Sequence[tuple[WordParagraph, Figure]]) -> bytes:
    for frame, figure in frames:
        picture = frame.add_run().add_picture(BytesIO(chart_bytes(figure.chart, "png")))
        scale = min(1, Pt(PORTRAIT) / picture.width, TALLEST_FIGURE / picture.height)
        picture.width = Emu(int(picture.width * scale))
        picture.height = Emu(int(picture.height * scale))
        frame._p.xpath(".//wp:docPr")[0].set("descr", plain(figure.title))
    buffer = BytesIO()
    file.save(buffer)
    return buffer.getvalue()


def _write(file: WordFile, style: str, text: str, lang: Language, lead: str = "") -> WordParagraph:
    runs = "".join([*runs_xml(lead, lang, bold=True), *runs_xml(text, lang)])
    properties = f'<w:pPr><w:pStyle w:val="{style.replace(" ", "")}"/></w:pPr>'
    element = parse_xml(f"<w:p {nsdecls('w')}>{properties}{runs}</w:p>")
    file.element.body.sectPr.addprevious(element)
    return WordParagraph(element, file)


def _comment(file: WordFile, paragraph: WordParagraph, comments: Sequence[str]) -> None:
    stretches = paragraph.runs if comments else []
    for comment in comments:
        file.add_comment(stretches, plain(comment), author="latentia")


def _caption(file: WordFile, label: str, title: str, document: Document) -> ParagraphFormat:
    if document.is_apa_paper:
        return _write(file, "Caption", italic(title), "en", f"{label}\n").paragraph_format
    return _write(file, "Caption", joined([label, title], "  "), document.lang).paragraph_format


def _add_table(file: WordFile, layout: Typesetting, label: str, document: Document) -> None:
    lang = document.lang
    for index, part in enumerate(layout.parts):
        title = say("document-continued", lang, title=part.title) if index else part.title
        _caption(file, label, title, document).keep_with_next = True
        file.element.body.sectPr.addprevious(parse_xml(table_xml(part, layout, lang)))
        _add_note(file, part.note if index == len(layout.parts) - 1 else "", lang)


def _add_frame(file: WordFile, figure: Figure, label: str, document: Document) -> WordParagraph:
    """A paragraph for the picture. APA style has the caption above it, and others below."""
    if document.is_apa_paper:
        _caption(file, label, figure.title, document).keep_with_next = True
    frame = _write(file, "Caption", "", document.lang)
    last = frame.paragraph_format
    if not document.is_apa_paper:
        last.keep_with_next, last = True, _caption(file, label, figure.title, document)
    last.space_before, last.keep_with_next = Pt(0), bool(figure.note)
    if figure.note:
        _add_note(file, figure.note, document.lang)
    else:
        last.space_after = Pt(12)
    return frame


def _add_note(file: WordFile, note: str, lang: Language) -> None:
    if note:
        _write(file, "Table Note", joined([note_lead(lang), note]), lang)
    else:
        # A table has no space after it, and Word needs a paragraph there to end a section on.
        _write(file, "Table Note", "", lang).paragraph_format.space_after = Pt(0)


def _turned_pages(blocks: Sequence[Block], layouts: dict[str, Typesetting]) -> list[bool]:
    """Which blocks stand on landscape pages: wide tables, and the headings just above them."""
    turned = [isinstance(b, Table) and layouts[b.key].room == LANDSCAPE for b in blocks]
    for index in reversed(range(len(blocks) - 1)):
        if isinstance(blocks[index], Heading):
            turned[index] = turned[index + 1]
    return turned


def _turn_page(file: WordFile, *, landscape: bool) -> None:
    # A section ends on its last paragraph. An empty one for the purpose could fill a blank page.
    last_section = file.element.body.sectPr
    last_section.getprevious().set_sectPr(last_section.clone())
    _shape(file.sections[-1], landscape=landscape)


def _shape(section: Section, *, landscape: bool) -> None:
    short, long = Cm(21), Cm(29.7)
    section.orientation = WD_ORIENT.LANDSCAPE if landscape else WD_ORIENT.PORTRAIT
    section.page_width, section.page_height = (long, short) if landscape else (short, long)
    section.left_margin = section.right_margin = Cm(2.5)
    section.top_margin = section.bottom_margin = Cm(2.5)


def _blank_file(document: Document) -> WordFile:
    """python-docx's template with our styles and page numbers, and none of its own traces."""
    file = docx.Document()
    # The template's hundred table styles, in two copies, would take most of the time.
    for unused in file.styles.element.xpath("w:style[@w:type='table'][not(@w:default)]"):
        unused.getparent().remove(unused)
    for relations in (file.part.rels, file.part.package.rels):
        for key in [key for key, link in relations.items() if link.reltype.endswith(UNUSED_PARTS)]:
            del relations[key]
    _set_styles(file, document.lang)
    if document.is_apa_paper:
        _set_apa_styles(file)

    section = file.sections[0]
    margin = (section.header if document.is_apa_paper else section.footer).paragraphs[0]
    number = f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
    margin._p.append(parse_xml(number))

    about = file.core_properties
    about.title = plain(document.title)[:255]
    about.author = about.last_modified_by = about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    # Otherwise Word opens the file in its "Compatibility Mode".
    for mode in file.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
    return file


def _set_styles(file: WordFile, lang: Language) -> None:
    styles = file.styles
    for name, (size, heads, before, after, spacing) in STYLES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # The template's colours, borders and theme fonts would win over ours.
        for inherited in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:tabs"):
            inherited.getparent().remove(inherited)
        style.font.name, style.font.size, style.font.bold = LATIN, Pt(size), heads
        style.element.rPr.rFonts.set(qn("w:eastAsia"), HEI if heads else SONG)
        form = style.paragraph_format
        form.space_before, form.space_after, form.line_spacing = Pt(before), Pt(after), spacing
        form.widow_control = True

    for name in ["Title", "Subtitle", "Caption", "Footer"]:
        styles[name].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles["Table Note"].paragraph_format.keep_together = True
    styles["Notice"].paragraph_format.left_indent = Cm(0.63)
    references = styles["Bibliography"].paragraph_format
    references.left_indent, references.first_line_indent = Cm(0.8), Cm(-0.8)
    for language in styles.element.xpath("w:docDefaults//w:lang"):
        language.set(qn("w:eastAsia"), "zh-CN")
    if lang == "zh":
        # Chinese paragraphs are justified and begin two characters in.
        body = styles["Body Text"].paragraph_format
        body.first_line_indent, body.alignment = Pt(24), WD_ALIGN_PARAGRAPH.JUSTIFY


def _set_apa_styles(file: WordFile) -> None:
    """Double-spaced in one size, with indented paragraphs and captions at the left."""
    styles = file.styles
    for name in ["Title", "Heading 1", "Heading 2", "Body Text", "Bibliography"]:
        form, styles[name].font.size = styles[name].paragraph_format, Pt(12)
        form.space_before, form.space_after, form.line_spacing = Pt(0), Pt(0), 2.0
    styles["Header"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    styles["Heading 1"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles["Body Text"].paragraph_format.first_line_indent = Cm(1.27)
    references = styles["Bibliography"].paragraph_format
    references.left_indent, references.first_line_indent = Cm(1.27), Cm(-1.27)
    caption = styles["Caption"]
    caption.font.bold, caption.font.size = False, Pt(12)
    caption.paragraph_format.alignment = WD_ALIGN_PARAGRAPH.LEFT
    caption.paragraph_format.line_spacing = 1.3
