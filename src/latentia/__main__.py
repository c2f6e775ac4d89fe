"""The start of the `latentia` process, which sees to it that no Ctrl-C is lost.

A `KeyboardInterrupt` inside an import may be dropped or turned into another error, and Python
drops one inside a finaliser or a callback from C. Such a Ctrl-C is repeated a moment later.
"""

import signal
import sys
from threading import Timer
from traceback import walk_stack
from types import FrameType


def run() -> int:
    """Run the command in ``sys.argv``, and return its exit status."""
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:  # as it is in a background job
        signal.signal(signal.SIGINT, _interrupt)
    sys.unraisablehook = _dropped
    from latentia.cli import main

    try:
        return main()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # nothing is left to stop


def _interrupt(_signal: int, frame: FrameType | None) -> None:
    for caller, _ in walk_stack(frame):
        if caller.f_code is _dropped.__code__ or "<frozen importlib" in caller.f_code.co_filename:
            return _repeat()
    raise KeyboardInterrupt


def _dropped(unraisable: "sys.UnraisableHookArgs") -> None:
    if unraisable.exc_type is KeyboardInterrupt:
        _repeat()
    else:
        sys.__unraisablehook__(unraisable)


def _repeat() -> None:
    timer = Timer(0.01, signal.raise_signal, [signal.SIGINT])
    timer.daemon = True
    timer.start()


if __name__ == "__main__":
    raise SystemExit(run())
