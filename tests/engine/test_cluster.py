"""A real cluster of two worker processes, every address of which is on 127.0.0.1."""

import os
import socket
import sys
from importlib import import_module

import numpy as np
import pandas as pd
import psutil
import pytest

import latentia as lt
from latentia.data.chunked.partitions import Partitioned

from fixtures.chunks import *
from fixtures.chunks import assert_same_inference

distributed = pytest.importorskip("distributed")
dd = pytest.importorskip("dask.dataframe")
pytestmark = pytest.mark.filterwarnings("ignore::latentia.LatentiaWarning")

SCALES = list("abcde")
STUDY = {
    "indicators": ["a", "c", "s"],
    "scales": [{"name": "s", "items": ["b", "d"]}],
    "exclude": ["age < 12"],
    "frequency": "count",
    "k": [2],
    "starts": 5,
    "blrt": 0,
    "predictors": ["sex"],
    "missing_predictors": "drop",
    "skip_rbf_lpa": True,
    "outcomes": ["visits"],
}


def test_without_a_client_partitions_are_read_in_turn(gappy):
    table, model = gappy[["colour", "a", "c", "count"]], lt.LatentClasses(2, n_starts=5)
    whole = model.fit(table.iloc[:, :3], sample_weight=table["count"]).loglik_

    model.fit(dd.from_pandas(table, npartitions=3), sample_weight="count")

    assert model.loglik_ == pytest.approx(whole, rel=1e-8)


def test_a_whole_analysis_of_partitions_is_saved_without_a_study_file(gappy, tmp_path):
    found = lt.analyze(dd.from_pandas(gappy, npartitions=3), out=tmp_path, **STUDY)

    expected = lt.analyze(gappy, **STUDY)
    assert_same_inference(found, expected)
    scores, counted = pd.read_csv(tmp_path / "scores.csv"), gappy["count"] > 0
    np.testing.assert_allclose(scores["p_1"][counted], expected.scores["p_1"][counted], atol=1e-4)
    assert not (tmp_path / "study.toml").exists()


def test_a_cluster_changes_no_result_even_if_a_worker_is_killed(gappy, latentia, monkeypatch):
    """One test, since starting the workers takes longer than all that they then do."""
    frame = dd.from_pandas(gappy[SCALES].assign(row=gappy.index), npartitions=6)
    frame = frame.query("row < 1300 or row > 2100")[SCALES]  # leaves one partition empty
    table, model = frame.compute(), lt.LatentProfiles(3, n_starts=30)
    table[::10].to_csv("data.csv", index=False)
    command = "profiles data.csv --indicators a:e --k 1-2 --starts 30 --blrt 19 --json"
    alone, whole = latentia(command).json, model.fit(table).loglik_
    errors, everything = model.parameters()["se"], dd.from_pandas(gappy, npartitions=2)

    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as local:
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        ports = [one for process in family for one in process.net_connections("tcp")]
        assert {one.laddr.ip for one in ports if one.status == "LISTEN"} == {"127.0.0.1"}

        assert latentia(command, "--scheduler", local.scheduler_address).json == alone
        assert local.scheduler.n_tasks > 0

        with lt.cluster(local.scheduler_address) as client:
            calm = model.fit(frame).to_json()
            assert model.loglik_ == pytest.approx(whole, rel=1e-8)
            np.testing.assert_allclose(model.predict_proba(frame), model.predict_proba(table))

            np.testing.assert_allclose(model.parameters()["se"], errors, rtol=1e-4)

            tasks = local.scheduler.n_tasks
            assert_same_inference(lt.analyze(everything, **STUDY), lt.analyze(gappy, **STUDY))
            assert local.scheduler.n_tasks > tasks + 50 * everything.npartitions  # the passes

            watched, passes, killed = Partitioned(frame), [], []

            def kill_in_the_fourth_pass(stage, done, total):
                passes.extend([stage] * (done == 0))
                if len(passes) == 4 and not killed:
                    holder = max(held := client.has_what(), key=lambda worker: len(held[worker]))
                    killed.append(psutil.Process(client.run(os.getpid)[holder]))
                    killed[0].kill()

            watched.progress = kill_in_the_fourth_pass
            assert model.fit(watched).to_json() == calm
            assert len(passes) > 5
            assert killed[0].pid not in client.run(os.getpid).values()

            slip = pd.DataFrame({"a": [*map(str, range(900)), "x"], "b": np.arange(901) % 7})
            with pytest.raises(lt.LatentiaError, match="data row 901 contains 'x'"):
                model.fit(dd.from_pandas(slip, npartitions=3))


def test_a_scheduler_that_does_not_answer(latentia, monkeypatch):
    monkeypatch.setattr(import_module("latentia.engine.compute.cluster"), "PATIENCE", 0.2)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"

        refusal = latentia("profiles data.csv --indicators a --scheduler", address).refusal

    assert refusal.startswith(f"No Dask scheduler answers at '{address}'")


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1", "tcp://127.0.0.1:port"])
def test_what_is_no_address(address):
    with pytest.raises(lt.LatentiaError, match="not a scheduler's address"), lt.cluster(address):
        pass


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)

    with pytest.raises(lt.LatentiaError, match=r"\.\[cluster\]"), lt.cluster(""):
        pass
