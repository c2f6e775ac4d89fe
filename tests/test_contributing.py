"""The examples in CONTRIBUTING.md, run as they stand, against calculations without latentia."""

import json
import os
import re
import shutil
import subprocess
import sys

import docx
import numpy as np
import pytest
from scipy import optimize, special, stats

from support import ROOT


@pytest.fixture(scope="module")
def shown():
    text, names = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8"), {}
    for code in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(compile(code, "CONTRIBUTING.md", "exec"), names)
    return names


def row_logliks(parameters, times):
    """For the first class's share, followed by the rates themselves."""
    share, rates = parameters[0], parameters[1:].reshape(2, 1, -1)
    logs = np.nansum(stats.expon.logpdf(times, scale=1 / rates), axis=-1)
    return special.logsumexp(logs + np.log([[share], [1 - share]]), axis=0)


def slopes(function, at, step=1e-4):
    nudges = step * np.eye(len(at))
    return np.array([function(at + h) - function(at - h) for h in nudges]) / (2 * step)


@pytest.fixture(scope="module")
def maximum(shown):
    """By a general optimiser, started at the values that made the data."""
    return optimize.minimize(
        lambda parameters: -row_logliks(parameters, shown["times"]).sum(),
        [0.7, 1, 1, 1, 0.5, 0.5, 0.5],
        bounds=[(0.01, 0.99)] + [(0.01, 100)] * 6,
        jac="3-point",
        tol=1e-13,
    )


def plain_ratios(times, rng, starts=8, steps=300):
    """The likelihood ratio of two classes to one in each of a stack of samples, by textbook EM."""
    seen, y = 1.0 * ~np.isnan(times[:, None]), np.nan_to_num(times[:, None])
    pooled = seen.sum(axis=2, keepdims=True) / y.sum(axis=2, keepdims=True)
    null = (seen * np.log(pooled) - y * pooled).sum(axis=(1, 2, 3))
    rates = pooled * np.exp(rng.normal(0, 1, (len(times), starts, 2, y.shape[-1])))
    shares = rng.dirichlet([0.5, 0.5], (len(times), starts))[..., None]
    for _ in range(steps):
        joint = shares * np.exp(np.log(rates) @ seen.mT - rates @ y.mT)
        total = joint.sum(axis=2, keepdims=True)
        posteriors = joint / total
        shares, rates = posteriors.mean(axis=3, keepdims=True), posteriors @ seen / (posteriors @ y)
    return 2 * (np.log(total).sum(axis=(2, 3)).max(axis=1) - null)


def test_it_fits(shown, maximum):
    times = shown["times"]
    one_class = np.nansum(stats.expon.logpdf(times, scale=np.nanmean(times, axis=0)))

    assert shown["one"].loglik == pytest.approx(one_class, abs=1e-8)
    assert shown["two"].loglik == pytest.approx(-maximum.fun, abs=1e-6)
    assert shown["rates"].value.ravel() == pytest.approx(maximum.x[1:], rel=1e-3)


def test_it_has_sandwich_errors(shown, maximum):
    def scores(parameters):
        return slopes(lambda p: row_logliks(p, shown["times"]), parameters)

    hessian = slopes(lambda p: scores(p).sum(axis=1), maximum.x)
    influence = np.linalg.solve(hessian, scores(maximum.x))

    expected = np.linalg.norm(influence, axis=1)[1:]
    assert shown["rates"].se.ravel() == pytest.approx(expected, rel=1e-3)


def test_it_has_a_bootstrap_likelihood_ratio_test(shown):
    rng, times, test = np.random.default_rng(1), shown["times"], shown["test"]
    draws = rng.exponential(np.nanmean(times, axis=0), (500, *times.shape))
    draws[:, np.isnan(times)] = np.nan

    (observed,) = plain_ratios(times[None], rng, steps=2000)
    p = np.mean(plain_ratios(draws, rng) >= observed)

    assert test.statistic == pytest.approx(observed, abs=1e-4)
    # A p far from 0 and 1 shows that the draws have the right distribution.
    assert 0.05 < p < 0.5
    error = np.sqrt(p * (1 - p) * (1 / len(draws) + 1 / test.draws))
    assert test.p == pytest.approx(p, abs=3 * error)


THROUGH_THE_PAGE = """
import asyncio, pathlib
from latentia.app import jobs, visit
from latentia.app.screens import frame

async def main():
    tab = visit.Visit("zh")
    await tab.act("upload", jobs.Upload("a.csv", pathlib.Path("a.csv").read_bytes()), {})
    await tab.act("go", "analyse", {})
    await tab.act("analysis", "alpha", {})
    print(frame.screen(tab, ""))
    await tab.act("run", None, {"indicators": list("abcd"), "enough": "0。1"})
    print(frame.screen(tab, ""))
    await tab.act("go", "report", {})
    print(list(tab.project.files), tab.refusals)
    tab.worker.close()

if __name__ == "__main__":
    asyncio.run(main())
"""


def test_an_analysis_is_one_folder_and_one_line(pupils, tmp_path):
    package = shutil.copytree(ROOT / "src/latentia", tmp_path / "copy/latentia")
    text = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    for name, code in re.findall(r'^```\w+ title="(.*?)"\n(.*?)^```', text, re.M | re.S):
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_text(code, encoding="utf-8")
    registry = package / "analyses/__init__.py"
    registry.write_text(registry.read_text().replace('"rbf",\n', '"rbf",\n    "alpha",\n'))
    pupils.to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "page.py").write_text(THROUGH_THE_PAGE, encoding="utf-8")

    def python(words):
        environment = os.environ | {"PYTHONPATH": str(package.parent), "PYTHONUTF8": "1"}
        done = subprocess.run(
            [sys.executable, *words.split()], cwd=tmp_path, env=environment, capture_output=True
        )
        return (done.stdout + done.stderr).decode()

    items = pupils[list("abcd")]
    alpha = 4 / 3 * (1 - items.var().sum() / items.sum(axis=1).var())

    assert "--enough" in python("-m latentia alpha --help")
    assert "not reliable" in python("-m latentia alpha a.csv --indicators a:d --enough 0.99")
    report = docx.Document(tmp_path / "a-alpha/report.docx")
    assert report.tables[0].cell(1, 1).text == f"{alpha:.3f}"
    again = json.loads(python("-m latentia run a-alpha/study.toml --json"))
    assert (again["alpha"], again["settings"]["enough"]) == (pytest.approx(alpha), 0.99)
    assert sorted(path.name for path in tmp_path.glob("a-alpha/*.*") if path.name[0] != ".") == [
        *(
            "manuscript.docx",
            "report.docx",
            "report.html",
            "results.json",
            "study.toml",
            "tables.xlsx",
        )
    ]
    page = python("page.py")
    for shown in ["信度分析", "最低 α", "该量表信度良好", "report.docx"]:
        assert shown in page
