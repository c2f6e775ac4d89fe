"""Try an unzipped Windows folder: the demo, and the page by each double-click file.

Run it with the folder's own python.exe.
"""

import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import psutil

FOLDER = Path(sys.executable).parents[1]


def start(launcher: str, arguments: str = "", cwd: str | Path = FOLDER) -> subprocess.Popen[bytes]:
    command = f'"{FOLDER / launcher}" {arguments}'
    return subprocess.Popen(
        command, shell=True, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )


def demo() -> None:
    with TemporaryDirectory() as folder, start("latentia.cmd", "demo", folder) as process:
        process.communicate()
        assert process.returncode == 0
        assert Path(folder, "latentia-demo/manuscript.docx").exists()


def page(launcher: str) -> None:
    with start(launcher) as process:
        try:
            addresses = (re.search(rb"http://127\S+", line) for line in process.stdout or ())
            address = next(filter(None, addresses))[0].decode()
            with build_opener(ProxyHandler({})).open(address, timeout=120) as answer:
                assert b"latentia" in answer.read()
        finally:
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()


if __name__ == "__main__":
    for title, trial, *arguments in [
        ("The demo", demo),
        ("The demo again", demo),
        ("The page", page, "latentia.cmd"),
        ("The page in Chinese", page, "latentia-中文.cmd"),
    ]:
        began = time.perf_counter()
        trial(*arguments)
        print(f"{title}: {time.perf_counter() - began:.0f} s", flush=True)
