"""Shiny carries the form to a tab's `Visit`, and its screens and files back."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path, PureWindowsPath
from typing import Any

from htmltools import HTML, TagChild, tags
from shiny import App, Inputs, Outputs, Session, reactive, render, req, ui
from shiny.html_dependencies import jquery_deps, shiny_deps
from shiny.types import FileInfo
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from latentia.app.form import Form
from latentia.app.jobs import Upload
from latentia.app.saving.opening import OPENED
from latentia.app.screens import frame, scales, sliders
from latentia.app.tabs import Tabs
from latentia.app.visit import Visit
from latentia.app.words import PageWords
from latentia.data.io.reading import FORMATS
from latentia.messages import Language

TICK = 0.25  # seconds between two looks at the progress
# The files that the page takes, by the action that gets each.
PICKERS = {"upload": [*FORMATS, *OPENED], "codebook": [".xlsx"], "newcomers": list(FORMATS)}
SLOT = "<!-- Shiny's dependencies -->"


def page_app(lang: Language | None) -> App:
    tabs = Tabs()

    def server(input: Inputs, output: Outputs, session: Session) -> None:
        @reactive.effect
        @reactive.event(input.tab)
        def connect() -> None:
            connect.destroy()
            headers = session.http_conn.headers  # ty: ignore
            chinese = headers.get("accept-language", "").lower().startswith("zh")
            _connect(tabs, lang or ("zh" if chinese else "en"), input, output, session)

    page = ui.page_html(_shell(), deps_replace_pattern=SLOT)
    return App(page, server, static_assets={"/static": Path(str(files("latentia.app") / "static"))})


def _shell() -> str:
    # Shiny's spinners come with an inline script, which the guard's policy forbids. So what Shiny
    # inserts goes into a template, where nothing runs, and the page links to the rest.
    libraries = [jquery_deps(), *(library for library in shiny_deps() if library.head is None)]
    head = tags.head(
        tags.meta(charset="utf-8"),
        tags.template(HTML(SLOT)),
        [library.as_html_tags() for library in libraries],
        tags.title("latentia"),
        tags.meta(name="viewport", content="width=device-width, initial-scale=1"),
        tags.link(rel="icon", href="static/icon.svg"),
        tags.link(rel="stylesheet", href="static/app.css"),
        tags.script(src="static/app.js", defer=True),
        tags.link(rel="stylesheet", href="static/codebook.css"),
        tags.script(src="static/codebook.js", defer=True),
        tags.script(src="static/scales.js", defer=True),
    )
    working = tags.div(ui.output_ui("progress"), tags.button(id="stop"), role="dialog")
    body = tags.body(
        ui.output_ui("screen"),
        tags.div(working, id="working"),
        [
            tags.div(ui.input_file(name, "", accept=kinds), hidden=True)
            for name, kinds in PICKERS.items()
        ],
    )
    return f"<!DOCTYPE html>{tags.html(head, body)}"


def _taken(sent: FileInfo) -> Upload:
    """The bytes stay in memory, where they cannot outlive latentia."""
    path = Path(sent["datapath"])
    upload = Upload(PureWindowsPath(sent["name"]).name, path.read_bytes())
    path.unlink()
    return upload


def _download(visit: Visit, request: Request) -> Response:
    project, name = visit.project, request.query_params.get("name", "")
    files = {**project.files, **dict([project.fetched] if project.fetched else [])}
    if name not in files:
        return Response(status_code=404)
    if project.fetched and name == project.fetched.name:
        visit.delivered = project.fetched
    if name == "report.html":  # which a project's file may have brought from anywhere
        return HTMLResponse(files[name], headers={"Content-Security-Policy": "sandbox"})
    attachment = {"Content-Disposition": "attachment"}
    return Response(files[name], 200, attachment, "application/octet-stream")


def _connect(tabs: Tabs, lang: Language, input: Inputs, output: Outputs, session: Session) -> None:
    displaced = reactive.value(False)

    def displace() -> None:
        displaced.set(True)

    key = tabs.attach(str(input.tab()), lang, displace)
    visit = tabs.visits[key]
    if visit.project.fetched is visit.delivered:  # one that the browser missed is still sent
        visit.project = replace(visit.project, fetched=None)
    files_address = session.dynamic_route("files", partial(_download, visit))
    session.on_ended(lambda: tabs.detach(key, displace))

    @reactive.extended_task
    async def work() -> None:
        """Only waits, so the visit's task outlives this connection."""
        if visit.task:
            await asyncio.wait([visit.task])

    def act(action: str, argument: Any, typed: Form) -> None:
        if displaced() or work.status() == "running":
            return
        if action == "discard":
            tabs.discard(str(argument))
        else:
            visit.start(action, argument, typed)
        work()

    @reactive.extended_task
    async def check_scales(sent: str) -> None:
        remarks = await scales.scale_remarks(visit, json.loads(sent))
        await session.send_custom_message("scales", {"remarks": remarks})

    def listen(name: str, answer: Callable[[Any], object]) -> None:
        @reactive.effect
        @reactive.event(input[name])
        def _() -> None:
            answer(input[name]())

    listen("action", lambda sent: act(*json.loads(sent)))
    listen("typed", lambda sent: displaced() or visit.note(json.loads(sent)))
    listen("scales", check_scales)
    listen("stop", lambda _: visit.task and visit.task.cancel())
    for name in PICKERS:
        listen(name, lambda sent, name=name: act(name, _taken(sent[0]), {}))
    if visit.is_busy:
        work()

    @render.ui
    def screen() -> TagChild:
        if displaced():
            return frame.displaced(visit, key)
        # A page that comes back to running work shows what lies behind the progress.
        req(work.status() != "running" or (visit.is_busy and not drawn), cancel_output=True)
        drawn.append(True)
        return frame.screen(visit, files_address, key, tabs.closed())

    drawn: list[bool] = []

    @output(suspend_when_hidden=False)
    @render.ui
    def progress() -> TagChild:
        if work.status() != "running":
            return None
        reactive.invalidate_later(TICK)
        return frame.progress(visit, time.monotonic() - visit.began)

    @render.ui
    def prediction() -> TagChild:
        values, found = input.sliders(), visit.project.conclusion
        if not found:
            return None
        say = PageWords(visit.project.lang, found.settings.analysis)
        return sliders.prediction(found.results, values, say)
