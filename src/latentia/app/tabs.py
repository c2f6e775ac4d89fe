"""The projects of all tabs. They outlast their connections, and last until latentia is closed."""

from collections.abc import Callable
from secrets import token_urlsafe

from latentia.app.visit import Visit
from latentia.messages import Language


class Tabs:
    """A browser's tab keeps its key, and finds its visit again by that after a reload."""

    def __init__(self) -> None:
        self.visits: dict[str, Visit] = {}
        self._shown: dict[str, Callable[[], None]] = {}  # how to tell each connection to let go

    def attach(self, key: str, lang: Language, displace: Callable[[], None]) -> str:
        """Return the key of the tab's visit, a new one if it has none. A visit has one page."""
        if key not in self.visits:
            key = token_urlsafe(16)
            self.visits[key] = Visit(lang)
        if earlier := self._shown.get(key):
            earlier()
        self._shown[key] = displace
        self.visits[key].worker.wake()
        return key

    def detach(self, key: str, displace: Callable[[], None]) -> None:
        """Its work goes on, if there is any, and otherwise its process ends."""
        if self._shown.get(key) is not displace:
            return
        del self._shown[key]
        visit = self.visits[key]
        if visit.task and visit.is_busy:
            visit.task.add_done_callback(lambda _: self._rest(key))
        else:
            self._rest(key)

    def closed(self) -> dict[str, Visit]:
        """Those that hold work and have no page."""
        return {key: visit for key, visit in self.visits.items() if key not in self._shown}

    def discard(self, key: str) -> None:
        if key in self.closed():
            self.visits.pop(key).close()

    def _rest(self, key: str) -> None:
        if visit := self.closed().get(key):
            visit.worker.close()
            if visit.project.is_empty:
                self.discard(key)
