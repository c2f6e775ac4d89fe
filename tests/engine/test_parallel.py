"""Threads, processes and clusters give the same results, and stop when they should."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil
import pytest

from latentia import LatentProfiles
from latentia.engine.compute import parallel, workers
from latentia.engine.compute.parallel import begun, cluster_client, cores, each, on_threads
from latentia.engine.search import race


@pytest.fixture
def three_cores(monkeypatch):
    monkeypatch.setattr(parallel, "_allowed", lambda *_: 3)
    monkeypatch.setattr(parallel, "PATIENCE", 0)
    workers.stop_all()
    yield
    workers.stop_all()


def meeting(folder, then):
    """Work that waits until it has been begun in two processes."""

    def work(piece):
        (folder / str(os.getpid())).touch()
        deadline = time.monotonic() + 120
        while len(list(folder.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        return then(piece)

    return work


def test_processes_keep_the_order_and_take_one_core_each(three_cores, tmp_path):
    work, done = meeting(tmp_path, lambda piece: (piece, os.getpid(), parallel.cores())), []

    pieces, processes, free = zip(*each(work, range(20), done.append), strict=True)

    assert pieces == tuple(range(20))
    assert len(set(processes)) > 1
    assert {own for own, pid in zip(free, processes, strict=True) if pid != os.getpid()} == {1}
    assert (done[0], done[-1], done) == (0, 20, sorted(done))


def test_an_error_in_another_process_arrives_here(three_cores, tmp_path):
    here = os.getpid()

    with pytest.raises(ZeroDivisionError):
        each(meeting(tmp_path, lambda _: 1 / (os.getpid() == here)), range(20), lambda _: None)


def test_ctrl_c_ends_the_other_processes(three_cores, tmp_path):
    here = os.getpid()

    def interrupted(piece):
        if os.getpid() == here:
            raise KeyboardInterrupt
        time.sleep(600)

    with pytest.raises(KeyboardInterrupt):
        each(meeting(tmp_path, interrupted), range(20), lambda _: None)

    others = {int(file.name) for file in tmp_path.iterdir()} - {here}
    assert others
    assert not any(map(psutil.pid_exists, others))


@pytest.mark.skipif(sys.platform != "linux", reason="only a fork inherits the fixture")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_users_own_process_does_not_wait_for_idle_helpers(three_cores, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "IDLE_SECONDS", 150)
    task = meeting(tmp_path, abs), range(4), lambda _: None
    process = multiprocessing.get_context("fork").Process(target=each, args=task)

    process.start()
    process.join(120)

    assert process.exitcode == 0


def test_processes_that_were_started_early_do_the_work(three_cores, tmp_path, tmp_path_factory):
    rehearsed = tmp_path_factory.mktemp("rehearsed") / "yes"
    parallel.start_early(rehearsed.touch)
    started = dict(workers._started)

    assert each(meeting(tmp_path, abs), [-1, -2, 3], lambda _: None) == [1, 2, 3]
    assert workers._started == started
    assert rehearsed.exists()


def test_short_work_starts_no_process(three_cores, monkeypatch):
    monkeypatch.setattr(parallel, "PATIENCE", 60)

    assert each(abs, [-1, -2, 3], lambda _: None) == [1, 2, 3]
    assert not workers._started


def test_threads_do_not_start_threads_and_pass_on_errors(three_cores):
    both = threading.Barrier(2, timeout=60)

    def work(piece):
        both.wait()
        return piece, cores(), np.geterr()["divide"]

    with np.errstate(divide="ignore"):
        assert on_threads(work, [0, 1]) == [(0, 1, "ignore"), (1, 1, "ignore")]
    assert cores() == 3
    with pytest.raises(ZeroDivisionError):
        on_threads(lambda piece: 1 / piece, [1, 1, 0, 1])


@pytest.mark.parametrize("variable", ["OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT"])
def test_either_variable_limits_the_cores(variable, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
    assert cores() == parallel.cpu_count()
    monkeypatch.setenv(variable, "1")
    assert cores() == 1


@pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
def test_starts_that_are_sent_away_end_where_they_would_at_home(pupils):
    class Counting(ThreadPoolExecutor):
        tasks = 0

        def submit(self, *arguments):
            self.tasks += 1
            return super().submit(*arguments)

    model = LatentProfiles(4, variances="varying", n_starts=40)
    at_home = model.fit(pupils[list("abcd")]).maxima_
    with Counting(2) as cluster:
        token = cluster_client.set(cluster)
        try:
            away = model.fit(pupils[list("abcd")]).maxima_
        finally:
            cluster_client.reset(token)

    assert cluster.tasks > 10
    assert away == pytest.approx(at_home, abs=1e-9)


def test_begun_work_goes_on_during_the_block_and_takes_a_core(three_cores, tmp_path):
    with begun(meeting(tmp_path, abs), [-1]) as shared:
        deadline = time.monotonic() + 120
        while not list(tmp_path.iterdir()) and time.monotonic() < deadline:
            time.sleep(0.01)
        free = cores()
        (tmp_path / "here").touch()

        assert shared.results() == [1]
    assert free == 2


def test_a_refusal_in_other_work_leaves_begun_work_alone(three_cores):
    with begun(abs, [-1, -2, -3]) as shared:
        with pytest.raises(ZeroDivisionError):
            each(lambda piece: 1 / piece, [0, 0, 0], lambda _: None)

        assert shared.results() == [1, 2, 3]


@pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")
def test_starts_that_climb_in_groups_end_where_they_would_together(pupils, monkeypatch):
    model = LatentProfiles(4, variances="varying", n_starts=40)
    together = model.fit(pupils[list("abcd")]).maxima_
    monkeypatch.setattr(race, "AT_ONCE", 1)

    assert model.fit(pupils[list("abcd")]).maxima_ == pytest.approx(together, abs=1e-9)


def test_a_worker_ends_when_its_main_process_is_killed():
    script = (
        "import os, time; from latentia.engine.compute import workers; "
        "print(workers.worker(0).submit(os.getpid).result(), flush=True); time.sleep(600)"
    )
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **quiet) as main:
        worker = psutil.Process(int(main.stdout.readline()))
        main.kill()

    deadline = time.monotonic() + workers.IDLE_SECONDS / 2
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_a_worker_that_has_grown_is_not_taken_for_leaking(three_cores):
    def grow():
        sys.modules["ballast"] = b"x" * 400_000_000
        time.sleep(1.1)  # loky looks once a second

    worker = workers.worker(0)
    first = worker.submit(os.getpid).result()
    worker.submit(grow).result()

    assert worker.submit(os.getpid).result() == first


def test_a_worker_that_was_killed_is_replaced(three_cores):
    with pytest.raises(BrokenExecutor):
        workers.worker(0).submit(os._exit, 1).result()

    assert workers.worker(0).submit(abs, -1).result() == 1


@pytest.mark.parametrize(("local", "sent"), [(False, True), (True, False)])
def test_begun_work_goes_to_a_cluster_unless_it_is_local(local, sent):
    with ThreadPoolExecutor(2, "cluster") as cluster:
        token = cluster_client.set(cluster)
        try:
            with begun(lambda _: threading.current_thread().name, [1, 2], local=local) as shared:
                names = shared.results()
        finally:
            cluster_client.reset(token)

    assert [name.startswith("cluster") for name in names] == [sent, sent]
