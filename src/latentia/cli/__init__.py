"""The command line: settings in, files out, no statistics."""

import errno
import io
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from latentia.cli.output import discard_output, write_output
from latentia.cli.parser import language_of, parse
from latentia.data.keyboard import require_unicode
from latentia.engine.compute.own_process import settle_in
from latentia.messages import LatentiaError, say

REFUSED, INTERRUPTED = 2, 130
UNWRITABLE = errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if argv is None:
        argv = sys.argv[1:]
        settle_in()
    sys.stdout = sys.stdout or io.StringIO()  # it was closed, so nobody wants the text
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows gives pipes a code page without Chinese
            stream.reconfigure(encoding="utf-8", errors="replace")
    options = {"lang": language_of(argv)}
    try:
        try:
            require_unicode(*argv)
            command, options = parse(argv)
            _run(command, options)
        finally:
            write_output()
    except LatentiaError as refusal:
        print(refusal.finding.message(options.get("lang", "en")), file=sys.stderr)
        return REFUSED
    except MemoryError:
        print(say("cli-out-of-memory", options.get("lang", "en")), file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print(say("cli-stopped", options.get("lang", "en")), file=sys.stderr)
        return INTERRUPTED
    except OSError as error:
        if error.errno not in UNWRITABLE:
            raise
        discard_output()
        lang = options.get("lang", "en")
        print(say("cli-output-failed", lang, reason=error.strerror), file=sys.stderr)
        return REFUSED
    return 0


def _run(command: str, options: dict[str, Any]) -> None:
    """Each command imports only what it needs, and --help nothing heavy."""
    if command == "app":
        from latentia.app.server import serve

        serve(options.get("port"), "no_browser" not in options, options.get("lang"))
    elif command == "inspect":
        from latentia.cli.inspecting import inspect

        inspect(options)
    else:
        _compute(command, options)


def _compute(command: str, options: dict[str, Any]) -> None:
    from latentia.document.figure_files import start_painters
    from latentia.engine.compute import workers
    from latentia.engine.compute.cluster import cluster

    with ExitStack() as stack:
        stack.callback(workers.stop_all)
        if "scheduler" in options:
            stack.enter_context(cluster(options.pop("scheduler")))
        if command == "predict":
            from latentia.cli.predicting import predict

            return predict(options)
        if "out" in options or "json" not in options:
            start_painters()  # they load what they need while this process does
        from latentia.cli.analysing import analyse

        analyse(command, options)
