"""Progress of long work, on standard error."""

import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console, Group
from rich.live import Live
from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bars
from rich.text import Text

from latentia.document.blocks import Table
from latentia.document.terminal import as_text
from latentia.messages import Language, say
from latentia.messages.context import Progress, compiling_listener, holding

LINE_EVERY = 10.0  # seconds, where a bar cannot be drawn

# Is handed a table of the results so far whenever that grows, where somebody can see it.
watcher: ContextVar[Callable[[Table], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def progress_display(lang: Language) -> Generator[Progress]:
    """On a terminal, bars and results so far, which vanish afterwards; else a line now and then."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _lines(console, lang)
        return
    bars = Bars(TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn())
    tasks = {}

    def show(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(say(stage, lang))
        if done < total:  # a stage that begins again, as compiling does, needs its clock again
            bars.tasks[tasks[stage]].finished_time = None
        bars.update(tasks[stage], completed=done, total=total)

    def show_table(table: Table) -> None:
        live.update(Group(Text(as_text([table], lang) + "\n"), bars), refresh=True)

    live = Live(bars, console=console, transient=True)
    with live, holding(watcher, show_table), holding(compiling_listener, show):
        yield show


def _lines(console: Console, lang: Language) -> Progress:
    last = time.monotonic()

    def show(stage: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > LINE_EVERY and done < total:
            last = time.monotonic()
            console.out(f"{say(stage, lang)}: {done / total:.0%}", highlight=False)

    return show
