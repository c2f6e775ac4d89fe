"""Build dist/latentia-VERSION-windows.zip: Python, latentia and all it needs, ready to run.

It works on any system that has micromamba and uv on its PATH. The first fetches conda-forge's
Python for Windows, and the second the Windows wheels. Nothing is frozen, so worker processes and
Numba work as in any other install.
"""

import json
import shutil
import subprocess
import sys
from compileall import compile_dir
from importlib.metadata import distributions
from pathlib import Path
from py_compile import PycInvalidationMode
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
PYTHON = "{}.{}".format(*sys.version_info)  # this one's, so that it can write the bytecode
PACKAGES = "Lib/site-packages"
# Besides saving room, this leaves out every file that names a folder of the building computer.
UNUSED = [
    *(f"Lib/{name}" for name in ("test", "ensurepip", "idlelib", "tkinter", "turtledemo")),
    *(f"DLLs/{name}" for name in ("_test*", "_tkinter*", "tcl*", "tk*", "zlib1.dll")),
    *(f"{PACKAGES}/{name}" for name in ("bin", "Scripts", "*.dist-info/direct_url.json")),
    *(
        f"{PACKAGES}/{name}/**/tests"
        for name in ("matplotlib", "mpl_toolkits", "numba", "numpy", "pandas", "scipy", "sklearn")
    ),
    *(f"{PACKAGES}/shiny/{name}" for name in ("api-examples", "templates", "**/*.map")),
    f"{PACKAGES}/olefile/olefile2.py",  # for Python 2
    "**/__pycache__",
]


def build(scratch: Path) -> Path:
    folder, conda = scratch / "latentia", scratch / "conda"
    python = folder / "python"
    add_python(python, conda)
    add_packages(python / PACKAGES, scratch)
    add_licences(folder, conda)
    add_launchers(folder)
    for path in [path for pattern in UNUSED for path in python.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    # Unzipping changes the files' times, by which Python would take its bytecode to be out of date.
    timeless = PycInvalidationMode.UNCHECKED_HASH
    compile_dir(python, quiet=1, stripdir=str(scratch), invalidation_mode=timeless)
    (latentia,) = distributions(name="latentia", path=[str(python / PACKAGES)])
    name = ROOT / f"dist/latentia-{latentia.version}-windows"
    return Path(shutil.make_archive(str(name), "zip", scratch, folder.name))


def add_python(python: Path, conda: Path) -> None:
    run(
        *("micromamba", "create", "--quiet", "--yes", "--prefix", conda, "--platform", "win-64"),
        *("--override-channels", "--channel", "conda-forge", f"python={PYTHON}"),
    )
    for part in ("DLLs", "Lib"):
        shutil.copytree(conda / part, python / part, ignore=shutil.ignore_patterns("site-packages"))
    for path in [conda / "python.exe", *conda.glob("*.dll")]:
        shutil.copy(path, python)
    # Beside the modules that load them, these are found without conda's changes to the PATH.
    for path in conda.glob("Library/bin/*.dll"):
        if not (python / path.name).exists():
            shutil.copy(path, python / "DLLs")


def add_packages(target: Path, scratch: Path) -> None:
    run("uv", "build", "--quiet", "--wheel", "--out-dir", scratch, ROOT)
    run(
        *("uv", "pip", "install", "--quiet", "--python", sys.executable, "--target", target),
        *("--python-platform", "x86_64-pc-windows-msvc", "--only-binary", ":all:"),
        *scratch.glob("latentia-*.whl"),
    )


def add_licences(folder: Path, conda: Path) -> None:
    """Wheels bring their own. Conda leaves those of Python and its libraries in its cache."""
    licences, lines = folder / "licences", []
    for path in sorted(conda.glob("conda-meta/*.json")):
        record = json.loads(path.read_bytes())
        if record["subdir"] == "noarch" or record["name"] == "tk":
            continue  # not copied
        texts = Path(record["extracted_package_dir"], "info/licenses")
        if texts.exists():
            shutil.copytree(texts, licences / record["name"])
        lines.append(f"{record['name']} {record['version']}: {record['license']}")
    lines += ["", r"In python\Lib\site-packages, each with its licence in NAME.dist-info:"]
    wheels = distributions(path=[str(folder / "python" / PACKAGES)])
    lines += sorted((f"{wheel.name} {wheel.version}" for wheel in wheels), key=str.lower)
    shutil.copy(ROOT / "LICENSE", licences / "latentia.txt")
    write_for_windows(licences / "contents.txt", "\n".join(lines) + "\n")


def add_launchers(folder: Path) -> None:
    for path in (ROOT / "scripts/windows").iterdir():
        write_for_windows(folder / path.name, path.read_text(encoding="utf-8"))


def write_for_windows(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\r\n")


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print(build(Path(scratch)))
