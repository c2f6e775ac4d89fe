"""Standard output, whose reader may leave early."""

import os
import sys


def write_output(text: str = "") -> None:
    """With all that waits to be written. Any other pipe that breaks is a failure."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:  # a reader such as `head` has seen enough
        discard_output()


def discard_output() -> None:
    """Python would try once more to write it, on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
