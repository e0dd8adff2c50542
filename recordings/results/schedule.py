"""Runs jobs in turn while a model learns across them, and otherwise on every core."""

import copy
import functools
import pickle
from collections import deque
from collections.abc import Callable, Iterator

from gazecue.adapters.cores import usable_cores
from gazecue.engine.model.group import GroupModel
from gazecue.engine.model.user_model import UserGroupModel
from gazecue.recordings.results.one_file import Job, Outcome, analyze_file, failed

# A new process spends about as long importing and loading kernels as one spends on this much input.
BYTES_PER_PROCESS = 24 << 20
_MAX_PROCESSES = 61  # Windows can wait on no more


class Schedule:
    """Runs the jobs of one analysis. `group` is the model as the files so far have left it."""

    def __init__(self, group: GroupModel, chosen: bool, learns: bool) -> None:
        self.group = group
        self._learns = learns
        self._recorded_models = not chosen

    def run(self, jobs: list[Job], processes: int | None) -> Iterator[Outcome]:
        """Each job's outcome, in order. The number of processes does not change them."""
        count = min(processes or _processes_worth_starting(jobs), len(jobs), _MAX_PROCESSES)
        if self._learns or count < 2:
            yield from map(self._in_turn, jobs)
        else:
            yield from self._in_parallel(jobs, count)

    def _in_turn(self, job: Job) -> Outcome:
        restored = _checkpoint(self.group)
        outcome = analyze_file(job, self.group, self._recorded_models)
        if not outcome.summary.is_used or not self._learns:
            self.group = restored()  # a file that failed teaches nothing
        else:
            self._recorded_models = False
        return outcome

    def _in_parallel(self, jobs: list[Job], count: int) -> Iterator[Outcome]:
        from concurrent.futures import BrokenExecutor

        waiting = deque(jobs)
        while waiting:
            try:
                for outcome in self._in_pool(list(waiting), count):
                    waiting.popleft()
                    yield outcome
            except BrokenExecutor:
                if count == 1:
                    reason = "the process that analysed it died, perhaps for lack of memory"
                    yield failed(waiting.popleft(), reason)
                count = 1  # alone, a file has all the memory, and a death is known to be its own

    def _in_pool(self, jobs: list[Job], count: int) -> Iterator[Outcome]:
        from gazecue.recordings.results.workers import worker_pool

        with worker_pool(count) as pool:
            futures = [pool.submit(_work, job, self.group, self._recorded_models) for job in jobs]
            for future in futures:
                yield future.result()


def _checkpoint(group: GroupModel) -> Callable[[], GroupModel]:
    """Gives the model back as it is now. Pickling is far faster, but a user's may not allow it."""
    if isinstance(group, UserGroupModel):
        before = copy.deepcopy(group)
        return lambda: before
    return functools.partial(pickle.loads, pickle.dumps(group))


def _work(job: Job, group: GroupModel, recorded_models: bool) -> Outcome:
    return analyze_file(job, group, recorded_models)


def _processes_worth_starting(jobs: list[Job]) -> int:
    sizes = [job.source.path.stat().st_size for job in jobs if job.source.path.is_file()]
    shareable = sum(sizes) - max(sizes, default=0)  # nothing speeds up the largest file
    return min(usable_cores(), 1 + shareable // BYTES_PER_PROCESS)
