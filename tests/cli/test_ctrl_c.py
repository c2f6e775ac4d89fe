"""A Ctrl-C stops the command, wherever in the process it arrives."""

import subprocess
import sys

import pytest

PRESS = "signal.raise_signal(signal.SIGINT)"
# What libraries do while they load, or Python itself.
PLACES = {
    "an import that drops it": f"try:\n    {PRESS}\nexcept BaseException:\n    pass",
    "an import that fails": f"try:\n    {PRESS}\nexcept BaseException:\n    raise ImportError",
    "a finaliser": f"class Litter:\n    def __del__(self):\n        {PRESS}\nwork = Litter",
}
PROGRAM = """
import time
import latentia.cli
from latentia.__main__ import run

def command(*_):
    import library
    library.work()
    for _ in range(1000):
        time.sleep(0.01)

latentia.cli._run = command
raise SystemExit(run())
"""


@pytest.mark.parametrize("place", PLACES)
def test_ctrl_c_is_not_lost_in(place, tmp_path):
    (tmp_path / "library.py").write_text(f"import signal\nwork = list\n{PLACES[place]}\n")
    # A test run in the background inherits an ignored Ctrl-C.
    heeding = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"

    done = subprocess.run(
        [sys.executable, "-c", heeding + PROGRAM, "demo"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert (done.returncode, done.stderr) == (130, "Stopped. Earlier results are as they were.\n")
