"""The package's shape: what it imports, and how its names and files are arranged."""

import ast
import sys
import tomllib
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from importlib.metadata import packages_distributions

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support import ROOT

PACKAGE = ROOT / "src/latentia"
MOST_FILES = 22
EXTRAS = "cluster", "parquet"  # those for users; the others serve development


@pytest.fixture(scope="module")
def imports():
    """Those inside functions count. Those for the type checker alone never run, and do not."""
    return grimp.build_graph(
        "latentia",
        include_external_packages=True,
        exclude_type_checking_imports=True,
        cache_dir=None,
    )


def test_the_declared_dependencies_are_the_imported_ones(imports):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [line for extra in EXTRAS for line in project["optional-dependencies"][extra]]
    declared = {Requirement(line).name for line in project["dependencies"] + extras}

    packages = {module.partition(".")[0] for module in imports.modules} - sys.stdlib_module_names
    providers = packages_distributions() | {"latentia": ["latentia"]}
    imported = {name for package in packages for name in providers.get(package, [package])}

    assert set(map(canonicalize_name, imported)) == set(map(canonicalize_name, declared))


def test_no_modules_import_each_other_in_a_circle(imports):
    graph = {
        module: imports.find_modules_directly_imported_by(module) for module in imports.modules
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_no_public_class_name_is_defined_twice():
    homes = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(path.relative_to(PACKAGE).as_posix())

    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_no_folder_is_crowded():
    folders = [PACKAGE, *PACKAGE.rglob("*/")]
    counts = {
        folder.relative_to(ROOT).as_posix(): sum(path.is_file() for path in folder.iterdir())
        for folder in folders
        if folder.name != "__pycache__"
    }

    assert {folder: count for folder, count in counts.items() if count > MOST_FILES} == {}
