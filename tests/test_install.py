"""The ways to install: the README's commands, and what each system is asked to fetch."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement

from support import ROOT


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def commands(page, shell):
    blocks = re.findall(rf"^```{shell}\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)
    return [line for block in blocks for line in block.splitlines() if "pip install" in line]


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_each_command_has_a_form_for_windows_powershell(page):
    demo, tests = commands(page, "sh")

    assert commands(page, "powershell") == [
        "{}; if ($?) {{ {} }}".format(*line.split(" && ")) for line in (demo, tests)
    ]
    assert tests in text_of(".ci/run")
    for line in (tests, commands(page, "powershell")[1]):
        assert f"run: {line}\n" in text_of(".github/workflows/test.yml")


@pytest.mark.parametrize(
    ("system", "machine", "is_bounded"),
    [("darwin", "x86_64", True), ("darwin", "arm64", False), ("linux", "x86_64", False)],
)
def test_only_intel_macs_are_kept_to_the_last_numba_with_wheels(system, machine, is_bounded):
    computer = {"sys_platform": system, "platform_machine": machine}
    bounds = [
        wanted.specifier
        for wanted in map(
            Requirement, tomllib.loads(text_of("pyproject.toml"))["project"]["dependencies"]
        )
        if wanted.name == "numba" and (not wanted.marker or wanted.marker.evaluate(computer))
    ]

    assert all("0.62.1" in bound for bound in bounds)
    assert any("0.63.0" not in bound for bound in bounds) == is_bounded
