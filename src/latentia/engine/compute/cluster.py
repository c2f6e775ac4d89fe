"""A connection to a Dask cluster."""

from collections.abc import Generator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from latentia import __version__
from latentia.engine.compute.parallel import cluster_client
from latentia.messages import FitError, SettingsError
from latentia.messages.context import holding

PATIENCE = 10  # seconds for the scheduler to answer, and again for a first worker to appear


@contextmanager
def cluster(address: str) -> Generator[Any]:
    """Work on a Dask cluster until the block ends. Results are the same as without it.

    Random starts, bootstrap draws and folds go to its workers, with the rows that they need. The
    rows of a Dask DataFrame stay there.

    Parameters
    ----------
    address
        The scheduler's, such as ``"tcp://127.0.0.1:8786"``.

    Yields
    ------
    client : distributed.Client
        The connection, which closes when the block ends.
    """
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError:
        raise SettingsError("cluster-needs-dask") from None
    # Without an address, Dask would start a cluster of its own and open a port to the network.
    if not isinstance(address, str) or not address.strip():
        raise SettingsError("cluster-address", address=str(address))
    try:
        client = Client(address, timeout=PATIENCE)
    except (ValueError, TypeError):
        raise SettingsError("cluster-address", address=address) from None
    except OSError:
        raise SettingsError("cluster-unreachable", address=address) from None
    with client:
        _require_workers(client, address)
        try:
            with holding(cluster_client, client.get_executor(pure=False)):
                yield client
        except (KilledWorker, CancelledError, CommClosedError) as error:
            raise FitError("cluster-lost", address=address) from error


def _require_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise SettingsError("cluster-no-workers", address=address) from None
    # A lambda travels whole, so it reaches a worker that lacks latentia too.
    versions = client.run(lambda: import_module("latentia").__version__, on_error="return")
    if others := sorted(worker for worker, version in versions.items() if version != __version__):
        raise SettingsError("cluster-version", workers=others[:5], version=__version__)
