from io import BytesIO
from zipfile import ZipFile

import docx
import numpy as np
import pytest
from docx.enum.section import WD_ORIENT
from docx.oxml.ns import qn
from matplotlib import get_data_path
from PIL import ImageFont

from latentia.document.blocks import (
    Document,
    Figure,
    Heading,
    Paragraph,
    Table,
    fixed,
    p_value,
    percent,
)
from latentia.document.cells import marked, paired
from latentia.document.charts import BarChart, Series
from latentia.document.word import begin_word

SHARES = "0.164/0.495/0.341/0.100/0.050/0.020"
FIT = Table("fit", "Fit", list("ABCDEFGHIJKL"), [[6, *[fixed(-8746.19)] * 10, SHARES]])
SMALL = Table("small", "Means", ["Item", "M"], [["a", fixed(1)], ["b", None]], "Text.", (), [1])


def opened(*blocks, lang="en"):
    return docx.Document(BytesIO(begin_word(Document("Title", "", lang, blocks))()))


@pytest.mark.parametrize(
    ("lang", "caption", "note"),
    [("en", "Table 1  Means", "Note. Text."), ("zh", "表1  Means", "注：Text.")],
)
def test_title_above_and_note_below(lang, caption, note):
    _, above, table, below = opened(SMALL, lang=lang).iter_inner_content()

    assert (above.text, below.text) == (caption, note)
    assert above.paragraph_format.keep_with_next
    assert [cell.text for cell in table.rows[2].cells] == ["b", "—"]
    assert table.cell(2, 0).paragraphs[0].runs[0].bold


def test_three_rules_a_repeating_header_and_unbroken_rows():
    table = opened(SMALL).tables[0]._tbl

    outer = [rule.tag for rule in table.xpath("w:tblPr/w:tblBorders/*")]
    assert outer == [qn("w:top"), qn("w:bottom")]
    assert table.xpath(".//w:tcBorders/*") == table.xpath("w:tr[1]//w:tcBorders/w:bottom") != []
    assert len(table.xpath("w:tr[w:trPr/w:tblHeader]")) == 1
    assert len(table.xpath("w:tr[w:trPr/w:cantSplit]")) == 3


def test_a_wide_table_turns_its_own_page_and_no_number_wraps():
    file = opened(Paragraph("before"), Heading("Fit"), FIT, SMALL)

    turned = [section.orientation == WD_ORIENT.LANDSCAPE for section in file.sections]
    assert turned == [False, True, False]
    page, table = file.sections[1], file.tables[0]
    assert next(page.iter_inner_content()).text == "Fit"
    room = page.page_width - page.left_margin - page.right_margin
    assert sum(column.width for column in table.columns) <= room
    # In Times New Roman a digit is 0.5 em wide, a point 0.25 and a slash 0.278.
    size = table.cell(1, 11).paragraphs[0].runs[0].font.size.pt
    assert table.columns[11].width.pt - 8 >= size * (24 * 0.5 + 6 * 0.25 + 5 * 0.278)


@pytest.mark.parametrize("seed", range(12))
def test_every_number_has_room_in_a_wider_font(seed):
    rng = np.random.default_rng(seed)
    kinds = [
        lambda x: int(abs(x)),
        fixed,
        percent,
        lambda x: p_value(0),
        lambda x: marked(fixed(x), "***"),
        lambda x: paired(fixed(x), fixed(0.25)),
        lambda x: SHARES,
    ]
    columns = [kinds[i] for i in rng.integers(len(kinds), size=2 + 2 * seed)]
    rows = [[show(rng.normal() * 10 ** rng.integers(6)) for show in columns] for _ in range(3)]
    file = opened(Table("t", "", ["n"] * len(columns), rows, highlight=[0] * (seed % 2)))

    for table in file.tables:
        margins = sum(map(int, table._tbl.xpath("w:tblPr/w:tblCellMar/*/@w:w"))) / 20
        for cell in (cell for row in table.rows[1:] for cell in row.cells):
            (paragraph,) = cell.paragraphs
            font, indent = paragraph.runs[0].font, paragraph.paragraph_format.right_indent
            face = f"{get_data_path()}/fonts/ttf/DejaVuSerif{'-Bold' if font.bold else ''}.ttf"
            needed = ImageFont.truetype(face, 1000).getlength(cell.text) * font.size.pt / 1000
            assert needed <= cell.width.pt - margins - (indent.pt if indent else 0), cell.text


def test_the_usual_table_of_fit_stays_upright():
    header = ["Model", "Par.", "LL", "AIC", "BIC", "aBIC", "Entropy", "LMR (P)", "BLRT (P)", "%"]
    row = [3, 74, fixed(-3060.26), *[fixed(6268.53)] * 3, *[p_value(0)] * 3, "0.481/0.317/0.202"]

    (section,) = opened(Table("fit", "Fit", header, [row], highlight=[0])).sections

    assert section.orientation == WD_ORIENT.PORTRAIT


def test_a_table_too_wide_for_any_page_continues_with_its_labels():
    header = ["Item", *map(str, range(40))]
    file = opened(Table("r", "Correlations", header, [["age", *[fixed(-0.31)] * 40]]))

    assert [cell.text for part in file.tables for cell in part.rows[0].cells[1:]] == header[1:]
    assert {part.cell(1, 0).text for part in file.tables} == {"age"}
    assert "Table 1  Correlations (continued)" in [p.text for p in file.paragraphs]


def test_markup_stays_text_and_control_characters_go():
    text = "</w:t> a&b “自尊”\x07$_{x$\nnext"
    file = opened(Paragraph(text), Table("t", text, [text], [[text]]), lang="zh")

    assert file.paragraphs[1].text == file.tables[0].cell(1, 0).text == text.replace("\x07", " ")


def test_a_tall_figure_fits_the_page():
    chart = BarChart([f"{n}\u3001" + "问题" * 15 for n in range(30)], [Series("", range(30))])

    (picture,) = opened(Figure("f", "Bars", chart)).inline_shapes

    assert picture.width.cm <= 16
    assert picture.height.cm <= 21.5


def test_fonts_page_numbers_and_no_trace_of_the_template():
    data = begin_word(Document("Title", "", "zh", [SMALL]))()
    file, archive = docx.Document(BytesIO(data)), ZipFile(BytesIO(data))

    for style, chinese in [("Table Text", "宋体"), ("Body Text", "宋体"), ("Heading 1", "黑体")]:
        fonts = set(file.styles[style].element.rPr.rFonts.attrib.values())
        assert fonts == {"Times New Roman", chinese}
    assert b'w:instr="PAGE"' in archive.read("word/footer1.xml")
    assert not any(b"python-docx" in archive.read(name) for name in archive.namelist())
    assert "docProps/thumbnail.jpeg" not in archive.namelist()
