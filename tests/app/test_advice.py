"""Whatever the page can say, in each analysis that can say it, names only what is on the page."""

import re
from functools import cache
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest

from latentia.analyses import ANALYSES
from latentia.app.form import ROWS, SHARED, analysis_fields
from latentia.app.words import PageWords
from latentia.messages import Finding, say, speaking_to
from latentia.messages.catalogue import entries_in, entry_of, wording_files
from latentia.study.registry import settings_class

from fixtures.tabs import press
from support import ROOT

SOURCE, MIXTURES = ROOT / "src/latentia", ["profiles", "classes", "trajectories"]
# Who can say what stands in a file. The first match counts, and the rest is everyone's.
SPEAKERS = {
    r"^cli/|chunk|streamed|compute/cluster|__main__|app/server|study/api|document/folder": [],
    r"analyses/mixture/(wording/)?(groups|clusters)": ["profiles", "classes"],
    r"analyses/mixture|three_step|/rbf_lpa|gates/|models/mixture": MIXTURES,
    r"analyses/mediation/(checks|effects|wording)": ["mediation", *MIXTURES],
    r"analyses/sem/(study|settings|wording/options)": ["sem"],
    r"analyses/sem/|models/sem/": ["sem", "validate", "mediation"],
    **{f"analyses/{name}/": [name] for name in ANALYSES},
    "analyses/waves/|data/visits": ["trajectories", "transitions"],
    "longitudinal/transitions/": ["transitions"],
    "models/longitudinal/": ["trajectories"],
    "models/factor/": ["factors"],
    "models/irt/": ["traits"],
    "models/rbf/": ["rbf"],
}
# The source is shared, but only these analyses get there.
ONLY = {
    **dict.fromkeys(["sem-not-ordered", "sem-wishart", "sem-other-estimator"], ("sem",)),
    **dict.fromkeys(["sem-design-needs-robust", "sem-needs-complete"], ("sem", "validate")),
    "sem-none-ordered": ["sem", "validate"],
    "wave-spacing": ["trajectories"],
    "mediation-no-scales": ["mediation"],
    "not-a-count": ["classes", "trajectories"],
    **dict.fromkeys(["graph-cycle", "graph-given", "graph-two"], ("profiles", "classes")),
    **dict.fromkeys(
        ["network-use-rbf-lpa-direct", "setting-most-parents"], ("profiles", "classes")
    ),
    "ordinal-text": ["classes"],
    "residual-correlation": ["profiles"],
    "not-replicated": [*MIXTURES, "compare"],
    "not-an-indicator": [*MIXTURES, "factors", "traits"],
    "report-treated-codes": [*MIXTURES, "rbf"],
    **dict.fromkeys(["mixture-not-replicated", "mixture-floor", "mixture-loadings"], ("compare",)),
}
# The command's help, the comments of files that also serve the command, and answers to what only a
# program or a typed study file can ask.
ELSEWHERE = r"""
    (cli|large|command|study|workbook-guide|analyze|inspect-drafted|app-port)(-.*)?  option-.*
    choice\..*  cluster-(analysis|needs-dask|address|no-workers)  clusters-shape  coverage-range
    cyclic-form  panel-predictor-waves  panel-predictors-unequal
    em-needs-ml  item-model-(count|form|twice)  labels-shape  matrix-people  names-unanchored
    needs-rows  no-indicators  not-fitted  nothing-to-score  parameters-need-rows  plot-axes
    python-aside  rbf-(no-cluster|no-stream|no-target|other-classes)  read-unknown-encoding
    scale-score  setting-(misplaced|names|names-twice|switch)
"""
FOREIGN = re.compile(
    r"--[a-z]|python|command|terminal|命令|终端|\[\[|`|\b[a-z]+_[a-z]+\b|\w\(\)"
    rf"|latentia[ .](?:{'|'.join(ANALYSES)}|run|predict|inspect|demo)\b",
    re.IGNORECASE,
)
# In Chinese, a key stands out as a Latin word. These are the statisticians' own.
TERMS = {
    "varimax",
    "quartimax",
    "equamax",
    "promax",
    "oblimin",
    "geomin",
    "bootstrap",
    "delta",
    "dmax",
    "sav",
}
FILES = {path.relative_to(SOURCE).as_posix(): path for path in SOURCE.rglob("*.py")}


@cache
def speakers_by_code():
    """From the source that holds a code, or else from the folder of its wording."""

    def of(path):
        return next((who for where, who in SPEAKERS.items() if re.search(where, path)), ANALYSES)

    found = {}
    for name, path in FILES.items():
        for code in re.findall(r'"([a-z]+(?:-\w+)+)"', path.read_text(encoding="utf-8")):
            found.setdefault(code, set()).update(of(name))
    speakers = {}
    for file in wording_files():
        folder = set(of(file.relative_to(SOURCE).as_posix()))
        for full in entries_in(file):
            code = full.partition("--")[0]
            if not code.endswith((".page", ".python")):
                speakers[code] = found.get(code.partition(".")[0], set(ANALYSES)) & folder
    return speakers


@cache
def controls(analysis):
    """Those of a comparison include the classes', to which it sends the user on."""
    options = settings_class(analysis).options()
    rows = [part.key for row in ROWS.values() for part in row]
    onward = ["ordinal"] if analysis == "compare" else []
    later = {"reference", "cutoff_for"} & options.keys()
    scoring = ["contributions"] if analysis in MIXTURES else []
    return {*SHARED, *analysis_fields(analysis), *rows, *later, *onward, *scoring}


@cache
def keys():
    options = [one for name in ANALYSES for one in settings_class(name).options().values()]
    return {word for one in options for word in (one.key, *one.choices)} - TERMS


def faults(code, analysis, lang):
    if not (entry := entry_of(f"{code}.page", analysis) or entry_of(code, analysis)):
        return []
    template = entry[lang]
    values = dict.fromkeys(re.findall(r"\{(\w+)", template), 2)
    values |= dict.fromkeys(re.findall(r"\{(\w+)(?:\[|:and|:or|:clauses)", template), ("2",) * 4)
    values |= dict.fromkeys(re.findall(r"\{(\w+):lines", template), ())
    with speaking_to("page", analysis):
        text = say(code, lang, **values | {"noun": analysis})
    named = re.findall(r"\{(?:--|setting:)([a-z_-]+)", template)
    absent = {key.replace("-", "_") for key in named} - controls(analysis)
    return [*absent, *foreign(text, lang)]


def foreign(text, lang):
    words = re.findall(r"(?<![\w.⟨-])[a-z0-9]+(?![\w.-])", text, re.ASCII)
    bare = keys().intersection(words) if lang == "zh" else ()
    return [*bare, *FOREIGN.findall(text)]


@pytest.mark.parametrize("analysis", ANALYSES)
def test_no_message_names_an_option_a_key_python_or_a_command(analysis):
    elsewhere = re.compile("|".join(ELSEWHERE.split()))
    codes = [
        code
        for code, speakers in (speakers_by_code() | ONLY).items()
        if analysis in speakers and not elsewhere.fullmatch(code)
    ]

    found = {code: faults(code, analysis, "en") + faults(code, analysis, "zh") for code in codes}

    assert len(found) > 500
    assert {code: words for code, words in found.items() if words} == {}


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("analysis", ANALYSES)
def test_no_label_or_hint_does(analysis, lang):
    words, fields = PageWords(lang, analysis), SHARED | analysis_fields(analysis)

    texts = [text for key, one in fields.items() for text in (words.label(key), words.hint(one))]

    assert [text for text in texts if foreign(text, lang)] == []


def test_a_needed_choice_is_called_by_its_name():
    finding = Finding("setting-needs", {"key": "epochs", "other": "training = gradient / full"})

    assert "'Training' = Gradient descent on" in PageWords("en", "rbf").finding(finding)
    assert "training = gradient / full" in finding.message()


def test_the_downloads_advise_as_the_page_does_and_say_what_the_commands_say(tab, latentia):
    Path("pupils.csv").write_bytes(tab.project.inputs.upload.content)
    latentia("factors pupils.csv --indicators a b c d grade age --k 2 --lang zh --out .")
    press(tab, "go", "analyse")
    press(tab, "analysis", "factors")
    press(tab, "run", indicators=[*"abcd", "grade", "age"], k="2")

    press(tab, "go", "report")

    files = tab.project.files
    for name in ("results.json", "study.toml", "model.json"):
        assert files[name] == Path(name).read_bytes()
    ours, theirs = ZipFile(BytesIO(files["manuscript.docx"])), ZipFile("manuscript.docx")
    assert ours.read("word/document.xml") == theirs.read("word/document.xml")
    assert b"--factor-names" in theirs.read("word/comments.xml")
    assert b"--" not in ours.read("word/comments.xml")
