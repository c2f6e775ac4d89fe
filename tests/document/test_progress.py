from rich.progress import Progress

from latentia.document import progress


def test_the_clock_runs_again_when_a_stage_does(monkeypatch):
    bars = Progress()
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setattr(progress, "Bars", lambda *columns: bars)

    stopped = []
    with progress.progress_display("en") as show:
        for done in 0, 1, 0, 1:
            show("stage-compiling", done, 1)
            stopped.append(bars.tasks[0].finished)

    assert stopped == [False, True, False, True]
