"""Long work runs in a process of its own, since only a process can be stopped at any moment."""

import asyncio
import multiprocessing
import os
import shutil
import signal
import tempfile
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from threading import Thread
from typing import Any, ClassVar, TypeVar

import psutil

from latentia.engine.compute.own_process import settle_in
from latentia.messages import LatentiaError
from latentia.messages.context import Progress

Result = TypeVar("Result")

_pipe: Any = None  # in the worker, its end of the pipe


class Worker:
    """Runs one job at a time and remembers nothing, so that stopping it loses only that job."""

    living: ClassVar[set["Worker"]] = set()

    def __init__(self, report: Progress, show: Callable[[str], None], module: str) -> None:
        """The jobs' ``module`` is loaded while the user looks for a file."""
        self.report, self.show, self._module = report, show, module
        self.wake()

    def wake(self) -> None:
        """Start its process, also after it was closed."""
        if self not in self.living:
            self.living.add(self)
            self._waiter = ThreadPoolExecutor(1)
            self._start()

    async def call(self, job: Callable[..., Result], *arguments: Any) -> Result:
        """Run ``job`` in the process. Cancelling the call ends the process, and starts another."""
        loop = asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._waiter, self._ask, self._pipe, job, arguments)
        except asyncio.CancelledError:
            self._restart()
            raise
        except (EOFError, OSError):
            self._restart()
            raise LatentiaError("app-crashed") from None

    def close(self) -> None:
        if self in self.living:
            self.living.remove(self)
            self._stop()
            self._waiter.shutdown(wait=False)

    def _ask(self, pipe: Any, job: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        pipe.send((job, arguments))
        while True:
            match pipe.recv():
                case "progress", stage:
                    self.report(*stage)
                case "interim", html:
                    self.show(html)
                case "refused", refusal:
                    raise refusal
                case "done", result:
                    return result

    def _start(self) -> None:
        # Forking a server with threads is unsafe, and Windows and macOS spawn in any case.
        context = multiprocessing.get_context("spawn")
        self._folder = tempfile.mkdtemp(prefix="latentia-")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs, self._folder, self._module))
        self._process.start()
        self._family = psutil.Process(self._process.pid)
        theirs.close()

    def _stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._family.suspend()  # so that it starts no helper while they are being ended
            _end_helpers(self._family)
        self._process.kill()
        self._process.join()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _restart(self) -> None:
        if self in self.living:
            self._stop()
            self._start()


def progress(stage: str, done: int, total: int, /) -> None:
    """How a job reports its progress."""
    _pipe.send(("progress", (stage, done, total)))


def interim(html: str) -> None:
    """How a job shows its results so far."""
    _pipe.send(("interim", html))


def failure(error: Exception) -> LatentiaError:
    """Any error as a message for the page. A fault of our own is also printed in full."""
    if isinstance(error, LatentiaError):
        return error
    if isinstance(error, MemoryError):
        return LatentiaError("cli-out-of-memory")
    traceback.print_exception(error)
    return LatentiaError("app-failed", reason=type(error).__name__)


def _work(pipe: Any, folder: str, module: str) -> None:
    global _pipe
    _pipe = pipe
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server ends this process
    # Whatever a job or its helpers put on disk then goes with the folder.
    tempfile.tempdir = os.environ["JOBLIB_TEMP_FOLDER"] = folder
    # joblib tidies up after helpers that were ended, and need not say so.
    os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
    Thread(target=_follow_server, args=[folder], daemon=True).start()
    settle_in()
    import_module(module)
    with suppress(EOFError, OSError):
        while True:
            _answer(*pipe.recv())
    _follow_server(folder)


def _answer(job: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    try:
        _pipe.send(("done", job(*arguments)))
    except Exception as error:
        _pipe.send(("refused", failure(error)))


def _follow_server(folder: str) -> None:
    """A server that is killed cannot end its workers, so they end themselves."""
    if server := multiprocessing.parent_process():
        server.join()
    _end_helpers(psutil.Process())
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _end_helpers(process: psutil.Process) -> None:
    for helper in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            helper.terminate()
