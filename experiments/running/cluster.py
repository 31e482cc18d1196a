"""Workers on a Dask cluster, through joblib's backend. They share no files with the driver."""

import concurrent.futures
import contextlib
from collections.abc import Iterator

import joblib

from evoplay.cli import notify
from evoplay.errors import EvoplayError, quoted
from experiments.running.dispatch import Workers

_SECONDS_TO_CONNECT = 10


@contextlib.contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise EvoplayError('a cluster needs Dask: pip install "evoplay[cluster]"') from None
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise EvoplayError(f"cannot reach a Dask scheduler at {quoted(address)}: {error}") from None
    with client:
        try:
            if not client.nthreads():
                notify(f"Waiting for a worker to join {address}.")
                client.wait_for_workers(1)
            threads = sum(client.nthreads().values())
            with joblib.parallel_config("dask", n_jobs=-1):
                yield Workers(threads, (distributed.KilledWorker,), batch_size=1)
        except ImportError as error:
            raise EvoplayError(
                f"the cluster lacks a module ({error}); install evoplay on the scheduler and on "
                "every worker"
            ) from None
        except (concurrent.futures.CancelledError, distributed.comm.core.CommClosedError):
            raise EvoplayError(
                f"lost the scheduler at {address}. The finished trials are stored, and the same "
                "command carries on"
            ) from None
