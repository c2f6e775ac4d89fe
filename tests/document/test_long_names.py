"""Long names wrap in every kind of figure, and stay inside it."""

from itertools import pairwise

import pytest
from matplotlib.text import Text

from latentia.document.drawing import draw

from fixtures.charts import ANSWERS, QUESTIONS, examples

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("lang", QUESTIONS)
@pytest.mark.parametrize("kind", examples("en"))
def test_long_names_are_whole_and_inside_the_figure(kind, lang):
    figure = draw(examples(lang)[kind])
    figure.draw_without_rendering()

    texts = [text for text in figure.findobj(Text) if len(text.get_text()) > 8]
    written = ["".join(text.get_text().split()) for text in texts]
    assert "".join(QUESTIONS[lang].format(0).split()) in written
    assert "…" not in "".join(written)
    for text in texts:
        box = text.get_window_extent()
        assert figure.bbox.padded(1).count_contains(box.corners()) == 4, text
    rows = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
    assert not any(above.padded(-1).overlaps(below) for above, below in pairwise(rows))


def test_an_answer_too_long_for_its_bar_gets_a_mark_that_the_legend_explains():
    figure = draw(examples("en")["unlike"])

    key = dict(text.get_text().split(" ", 1) for text in figure.legends[0].get_texts())
    written = {text.get_text() for axes in figure.axes for text in axes.texts}
    assert {" ".join(key.get(text, text).split()) for text in written} == set(ANSWERS["en"])
