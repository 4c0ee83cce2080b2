"""A Dask cluster as an executor. Its workers need the same release of Rollout Lens."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any

from viz_core.errors import Refusal

CONNECT_SECONDS = 5


class Cluster(Executor):
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise Refusal(
                "ROLLOUT_LENS_CLUSTER is set, but Dask is missing. Install the cluster extra."
            ) from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise Refusal(
                f"The Dask cluster at {address} cannot be reached. Start it with `dask scheduler`, "
                "or unset ROLLOUT_LENS_CLUSTER to train on this machine."
            ) from None
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except OSError:
            self._client.close()
            raise Refusal(
                f"The Dask cluster at {address} has no workers. Start some with `dask worker`."
            ) from None
        self._slots = sum(self._client.nthreads().values())
        self._executor = self._client.get_executor(pure=False)

    def slots(self) -> int:
        return self._slots

    def submit(self, call: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        if self._client.status != "running":
            raise BrokenExecutor("the connection to the cluster is lost")
        return self._executor.submit(call, *arguments, **options)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._client.close(timeout=CONNECT_SECONDS)
