"""Long names wrap in every kind of figure, and stay inside it."""

from itertools import pairwise

import numpy as np
import pytest
from matplotlib.text import Text

from latentia.document import charts
from latentia.document.drawing import draw

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

QUESTIONS = {
    "en": "In the last month, how often have you felt that you could not cope with task {}?",
    "zh": "在过去的一个月里，您有多少时间感到自己无法应付必须去做的第{}件事情？",
}
ANSWERS = {
    "en": ["Strongly disagree", "Neither agree nor disagree", "Agree more often than I disagree"],
    "zh": ["非常不同意", "既不同意也不反对，说不清楚自己的看法", "大多数时候同意"],
}


def examples(lang):
    names, answers = [QUESTIONS[lang].format(n) for n in range(6)], ANSWERS[lang]
    series = [charts.Series(name, range(6)) for name in names[:2]]
    shares, angles = [[[0.2, 0.3, 0.5]] * 6] * 3, np.arange(6)
    titles = [f"{answer} (33.3%)" for answer in answers]
    curve = charts.LineChart([0.0, 1.0], [charts.Series("", [0, 1])], title=names[0])
    return {
        "lines": charts.LineChart(names, series),
        "bars": charts.BarChart(names, series),
        "panels": charts.Panels([curve] * 6),
        "matrix": charts.HeatMap(names, names, np.eye(6)),
        "stacked": charts.StackedBars(titles, names, [answers] * 6, shares, "P"),
        "unlike": charts.StackedBars(titles, names, [answers, answers[::-1]] * 3, shares, "P"),
        "map": charts.ItemMap([-2, 0, 2], [0.5, 0.5], names, [[-1, 1]] * 6, "θ", "People"),
        "biplot": charts.Biplot(names, np.cos(angles), np.sin(angles), *answers[:2], "Loading"),
        "links": charts.LinkDiagram("Class", names, [(0, 2)]),
        "network": charts.RBFLPADiagram(
            predictors=names[:2],
            indicators=names,
            profiles=titles,
            hidden=[(0, [0, 1]), (12, [1])],
            headings=list("abcd"),
            dropped=names[2:],
            dropped_label="Dropped",
        ),
    }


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
