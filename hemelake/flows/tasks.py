"""Work as Prefect tasks: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from hemelake.console import track
from hemelake.errors import HemelakeError
from hemelake.etl.batches import Batch, extract_batch
from hemelake.features.geometry import Array
from hemelake.lake.journal import note_step
from hemelake.lake.layout import Layout
from hemelake.lake.settings import load_settings
from hemelake.workers import process_pool

if TYPE_CHECKING:
    from hemelake.train.fold_jobs import Fold

T = TypeVar("T")


def step(name: str, action: Callable[[], T]) -> T:
    """Runs here and now, as a named task."""
    note_step(name)
    results: list[T] = []  # Prefect would take a returned value apart, for seconds if it is large
    task(name=name, task_run_name=name, cache_policy=NO_CACHE)(lambda: results.append(action()))()
    return results[0]


@task(task_run_name="{label}", cache_policy=NO_CACHE)
def _work(action: Callable[[], Any], label: str) -> Any:
    """Prefect and Dask both take arguments apart, which is slow. A function they leave whole."""
    return action()


_extract = _work.with_options(name="extract", retries=2, retry_delay_seconds=1)
_fold = _work.with_options(name="fold")


def _extract_in_a_process(batch: Batch) -> None:
    process_pool().submit(extract_batch, batch).result()


@dataclass(frozen=True)
class Compute:
    scheduler: str | None

    @staticmethod
    def of(layout: Layout) -> "Compute":
        return Compute(load_settings(layout.root).services.address("dask_scheduler"))

    def as_flow(self, name: str, work: Callable[[], T]) -> T:
        """With a cluster, runs `work` as a flow whose submitted tasks go there."""
        if not self.scheduler:
            return work()
        try:
            from distributed import Client
            from prefect_dask import DaskTaskRunner

            Client(self.scheduler, timeout=10, set_as_default=False).close()
        except ImportError as error:
            raise HemelakeError(
                "`dask_scheduler` needs prefect-dask: install hemelake's `cluster` extra."
            ) from error
        except OSError as error:
            raise HemelakeError(
                f"The Dask scheduler at {self.scheduler} does not answer."
            ) from error
        runner: Any = DaskTaskRunner(address=self.scheduler)
        return flow(name="hemelake-on-dask", flow_run_name=name, task_runner=runner)(
            lambda: work()
        )()

    def extract(self, batches: list[Batch]) -> None:
        note_step("extract")
        todo = [batch for batch in batches if not batch.is_done]
        work = extract_batch if self.scheduler else _extract_in_a_process
        futures = [
            _extract.submit(partial(work, batch), f"extract batch {i + 1} of {len(todo)}")
            for i, batch in enumerate(todo)
        ]

        def finished() -> Iterator[int]:
            for batch, future in zip(todo, futures, strict=True):
                future.result()  # raises, where `wait` would let a failed batch pass
                yield from range(batch.n_files)

        for _ in track(finished(), "Extracting", sum(batch.n_files for batch in todo)):
            pass

    def run_folds(self, folds: "list[Fold]") -> Iterator[dict[str, Array]]:
        from hemelake.train.fold_jobs import run_fold

        jobs = [
            (
                partial(run_fold, fold),
                f"{fold.recipe.task} {fold.recipe.model}, fold {i} of {len(folds)}",
            )
            for i, fold in enumerate(folds, 1)
        ]
        if self.scheduler:
            futures = [_fold.submit(*job) for job in jobs]
            return (future.result() for future in futures)
        return (_fold(*job) for job in jobs)
