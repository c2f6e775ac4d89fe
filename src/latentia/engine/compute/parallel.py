"""Work on all cores. How it is divided never shows in a result.

Threads share one E-step, whose loops release the interpreter. Processes take whole pieces, such as
batches of bootstrap draws, which spend too long in the interpreter for threads to help.

`joblib.Parallel` would be simpler, but its caller only waits. So it needs one process more, and
no work is done while they start: see "Cores" in docs/architecture.md.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from multiprocessing import current_process
from typing import Any, Generic, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from latentia.engine.compute import workers
from latentia.messages.context import holding

Piece = TypeVar("Piece")
Result = TypeVar("Result")

WORTH_A_THREAD = 2**23  # multiplications of four bytes; about as long as three hand-overs take
PATIENCE = 0.2  # seconds of work after which starting other processes is likely to pay

# Set to a cluster's executor, pieces go there instead of to this computer's cores.
cluster_client: ContextVar[Executor | None] = ContextVar("cluster_client", default=None)
_cores_taken: ContextVar[bool] = ContextVar("cores_taken", default=False)
_in_piece: ContextVar[bool] = ContextVar("in_piece", default=False)


def cores() -> int:
    """How many are free to use.

    The environment variables LOKY_MAX_CPU_COUNT and OMP_NUM_THREADS limit them. joblib and Dask set
    the second in their workers, so that a fit inside one takes only that worker's share.
    """
    return max(1, _share() - workers.n_busy())


def one_thread() -> AbstractContextManager:
    """Keep BLAS on one thread: the engine's products are cache-sized, and more only spin."""
    return _controller().limit(limits=1, user_api="blas")


def on_threads(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """Apply ``work`` to every piece. Ctrl-C waits for those under way, so they should be short."""
    if len(pieces) < 2 or (others := min(cores(), len(pieces)) - 1) < 1:
        return [work(piece) for piece in pieces]
    queue = _Queue(pieces)
    with holding(_cores_taken, True):
        pool = _threads(os.getpid())
        helpers = [pool.submit(copy_context().run, queue.serve, work) for _ in range(others)]
        try:
            queue.serve(work)
        finally:
            queue.waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return queue.in_order()


def in_stretches(work: Callable[[slice], None], count: int, cost: int) -> None:
    """Share ``count`` things, each of ``cost``, between as many threads as they are worth."""
    if (shares := min(count * cost // WORTH_A_THREAD, count)) < 2:
        return work(slice(0, count))
    shares = min(shares, cores())
    on_threads(work, [slice(i * count // shares, (i + 1) * count // shares) for i in range(shares)])


def each(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], report: Callable[[int], None]
) -> list[Result]:
    """Apply ``work`` to every piece, and ``report`` how many are done.

    A piece carries its own seed, so the results do not depend on where it runs. This process sets
    to work at once, and others join in when they are ready: it never waits for them to start.
    """
    report(0)
    with begun(work, pieces, first_here=True) as shared:
        return shared.results(report)


@contextmanager
def begun(
    work: Callable[[Piece], Result],
    pieces: Sequence[Piece],
    first_here: bool = False,
    local: bool = False,
) -> Generator["Shared[Result]"]:
    """Let other processes set about the pieces, while the block does other work.

    They are a cluster's if there is one, unless the pieces must stay ``local``.
    """
    others = min(_n_workers(), len(pieces) - first_here)
    shared = Shared(work, pieces, others, None if local else cluster_client.get())
    try:
        yield shared
    except KeyboardInterrupt:
        shared.close()
        workers.stop_all()
        raise
    finally:
        shared.close()


def start_early(rehearsal: Callable[[], object], most: int | None = None) -> None:
    """Start other processes for work that is sure to come, and have them load its code."""
    if not cluster_client.get():
        for number in range(_n_workers())[:most]:
            workers.worker(number).submit(rehearsal)


class Shared(Generic[Result]):
    """Pieces with which threads here supply a cluster, or so many other processes."""

    def __init__(
        self,
        work: Callable[[Any], Result],
        pieces: Sequence[Any],
        others: int,
        cluster: Executor | None,
    ) -> None:
        self._work, self._count, self._queue = work, len(pieces), _Queue(pieces)
        self._closed, self._served = threading.Event(), threading.Event()
        suppliers = ThreadPoolExecutor(max(others, 1))
        if cluster and pieces:
            self._queue.waiting.clear()
            self._suppliers = {suppliers.submit(self._collect, cluster.map(work, pieces))}
        else:
            self._suppliers = {suppliers.submit(self._supply, number) for number in range(others)}
        suppliers.shutdown(wait=False)

    def __len__(self) -> int:
        return self._count

    def join_in(self, report: Callable[[int], None] = lambda done: None) -> None:
        """Do the pieces that nobody has begun."""
        for i, piece in self._queue:
            with holding(_in_piece, True):
                self._queue.results[i] = self._work(piece)
            report(len(self._queue.results))

    def results(
        self, report: Callable[[int], None] = lambda done: None, eagerly: bool = True
    ) -> list[Result]:
        """Join in ``eagerly``, or else only if no other process is at work yet."""
        queue = self._queue
        if eagerly or not self._served.is_set():
            self.join_in(report)
        while len(queue.results) < self._count:
            # A timeout, since Windows does not interrupt an endless wait.
            finished, self._suppliers = wait(self._suppliers, 0.2, FIRST_COMPLETED)
            for supplier in finished:
                supplier.result()
            report(len(queue.results))
        return queue.in_order()

    def close(self) -> None:
        self._queue.waiting.clear()
        with workers.lock:
            self._closed.set()

    def _collect(self, results: Iterator[Result]) -> None:
        for i, result in enumerate(results):
            if self._closed.is_set():
                return
            self._queue.results[i] = result

    def _supply(self, number: int) -> None:
        if not workers.is_started(number):
            self._closed.wait(PATIENCE)
        with workers.lock:
            if self._closed.is_set() or not self._queue.waiting:
                return
            worker = workers.worker(number)
        worker.submit(callable, self._work).result()  # it has then imported all that the work needs
        self._served.set()
        pieces = iter(self._queue)
        while True:
            with worker.turn:  # a piece stays free for others until this process can begin it
                if (numbered := next(pieces, None)) is None:
                    return
                try:
                    result = worker.submit(self._work, numbered[1]).result()
                except BaseException:
                    self._queue.waiting.clear()  # the rest would be done in vain
                    raise
            self._queue.results[numbered[0]] = result


class _Queue:
    """Pieces that several threads take from."""

    def __init__(self, pieces: Sequence[Any]) -> None:
        self.waiting = deque(enumerate(pieces))
        self.results: dict[int, Any] = {}

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        while True:
            try:
                piece = self.waiting.popleft()
            except IndexError:
                return
            yield piece

    def serve(self, work: Callable[[Any], Any]) -> None:
        try:
            for i, piece in self:
                self.results[i] = work(piece)
        finally:
            self.waiting.clear()  # after an error, the rest would be done in vain

    def in_order(self) -> list[Any]:
        return [self.results[i] for i in range(len(self.results))]


def _share() -> int:
    if _cores_taken.get():
        return 1
    return _allowed(os.environ.get("OMP_NUM_THREADS", ""), os.environ.get("LOKY_MAX_CPU_COUNT"))


def _n_workers() -> int:
    """One for each core but this. A daemon may start none, and nor does a piece."""
    return 0 if current_process().daemon or _in_piece.get() else _share() - 1


@cache
def _allowed(threads: str, _loky_limit: str | None) -> int:
    return max(1, min(cpu_count(), int(threads))) if threads.isdecimal() else cpu_count()


@cache
def _threads(_process: int) -> ThreadPoolExecutor:
    """One pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count(), "latentia")


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()  # finding the loaded libraries takes milliseconds: do it once
