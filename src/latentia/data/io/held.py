"""Files that another program holds for a moment, as virus scanners on Windows do with new ones."""

from collections.abc import Generator
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed

# `patiently(path.replace)(target)` goes on trying for three seconds.
patiently = retry(
    retry=retry_if_exception_type(PermissionError),
    wait=wait_fixed(0.1),
    stop=stop_after_attempt(30),
    reraise=True,
)


@contextmanager
def temporary_folder() -> Generator[str]:
    """One whose removal waits for a held file, and never costs the work that was done in it."""
    folder = TemporaryDirectory()
    try:
        yield folder.name
    finally:
        with suppress(PermissionError):
            patiently(folder.cleanup)()
