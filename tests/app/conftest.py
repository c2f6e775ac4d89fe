"""A real `latentia app` process, and a real Chromium to use it with."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from latentia.app import jobs, visit
from latentia.messages.context import silent

from fixtures.tabs import Inline, as_upload, press

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# In seconds. A busy machine may first have to compile the engine.
PATIENCE = int(os.environ.get("LATENTIA_PATIENCE", 120))


class Server:
    def __init__(self, folder, *options, **environment):
        self.temporary = folder
        self.process = subprocess.Popen(
            [sys.executable, "-m", "latentia", "app", *options],
            env=os.environ | dict.fromkeys(["TMPDIR", "TEMP"], str(folder)) | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )
        lines = (re.search(r"http://\S+", line) for line in self.process.stdout)
        self.address = next(filter(None, lines))[0]

    def stored(self):
        """The files that the server and its workers have on disk."""
        return [path for path in self.temporary.rglob("*") if path.is_file()]

    def descendants(self):
        import psutil

        return psutil.Process(self.process.pid).children(recursive=True)

    def close(self):
        self.process.terminate()
        return self.process.communicate(timeout=PATIENCE)[1]


class Tab:
    """Acts as a user does, and waits for the page to answer."""

    def __init__(self, context, server):
        self.page, self.server, self.requests, self.errors = context.new_page(), server, [], []
        self.page.set_default_timeout(PATIENCE * 1000)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", lambda socket: self.requests.append(socket.url))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.goto(server.address)
        self.page.wait_for_selector(".screen")

    @property
    def step(self):
        return self.page.get_attribute(".screen", "data-step")

    @property
    def text(self):
        return self.page.inner_text("main")

    def field(self, key):
        return self.page.locator(f'[data-field="{key}"]').last

    def refusal(self, key):
        return self.field(key).locator(".refusal").inner_text()

    @contextmanager
    def answered(self):
        self.page.evaluate("document.querySelector('.screen').classList.add('old')")
        yield
        self.page.wait_for_selector("body:not(.busy) .screen:not(.old)")

    def reload(self):
        self.page.reload()
        self.page.wait_for_selector(".screen")

    def upload(self, path):
        with self.answered(), self.page.expect_file_chooser() as chooser:
            self.page.click("[data-browse=upload]")
            chooser.value.set_files(path)

    def press(self, action, argument=None):
        value = "" if argument is None else f'[value="{argument}"]'
        with self.answered():
            self.page.locator(f'[data-do="{action}"]{value}').last.click()

    def tick(self, key, *names):
        for name in names:
            self.field(key).get_by_title(name, exact=True).locator("input").check()

    def fill(self, **values):
        for key, value in values.items():
            control = self.field(key).locator("input, select")
            if not control.is_visible():
                self.page.click("summary")
            if control.get_attribute("data-kind") == "text":
                control.fill(str(value))
            else:
                control.select_option(value)

    def name(self, *names):
        for box, name in zip(self.page.locator(".names input").all(), names, strict=True):
            box.fill(name)

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.click(f'[data-file="{name}"]')
        return download.value.path()


@pytest.fixture
def tab(pupils, monkeypatch):
    """Without a browser, in Chinese, on the pupils with four yes-or-no items more."""
    monkeypatch.setattr(visit, "Worker", Inline)
    monkeypatch.setattr(jobs, "progress", silent)
    table = pupils.assign(**{f"q{name}": (pupils[name] > 3) * 1 for name in "abcd"})
    opened = visit.Visit("zh")
    monkeypatch.setattr(jobs, "interim", opened.worker.show)
    press(opened, "upload", as_upload(table))
    return opened


@pytest.fixture
def eventually():
    def wait(holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("server"), "--no-browser")
    yield running
    assert running.close() == ""


@pytest.fixture
def start_server(tmp_path_factory):
    """For the tests that stop a server of their own."""
    started = []

    def start(*options, **environment):
        started.append(Server(tmp_path_factory.mktemp("server"), *options, **environment))
        return started[-1]

    yield start
    for running in started:
        if running.process.poll() is None:
            running.close()


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    names = os.environ.get("LATENTIA_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"
    if not (path := next(filter(None, map(shutil.which, filter(None, names))), None)):
        pytest.skip("Chromium is not on PATH, and LATENTIA_CHROMIUM does not name it")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def open_tab(browser, server):
    """Tabs of one window. None may ask anything of another address, or meet a script error."""
    windows, tabs = {}, []

    def new(at=server, locale="en-GB"):
        if locale not in windows:
            laptop = {"width": 1366, "height": 768}
            windows[locale] = browser.new_context(viewport=laptop, locale=locale)
        tabs.append(Tab(windows[locale], at))
        return tabs[-1]

    yield new
    for window in windows.values():
        window.close()
    for tab in tabs:
        own = tab.server.address, tab.server.address.replace("http", "ws", 1), "data:"
        assert [url for url in tab.requests if not url.startswith(own)] == []
        assert tab.errors == []
