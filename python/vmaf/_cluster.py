"""Has a Ray cluster score comparisons.

A *title* is one reference with its encodes. One task splits it, a task for each *part* scores a
range of frames, and the driver merges those. Ray places the tasks and retries those that are lost.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import socket
import tempfile
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _vmaf
from ._errors import Error, InputError, MissingFileError
from ._options import Path as AnyPath
from ._options import Row
from ._progress import Observer
from ._results import Findings

try:
    import ray
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("a cluster needs Ray: pip install 'vmaf[ray]'") from missing

# Beyond this many cores, a part waits for its decoders.
_MOST_CORES_A_PART = 8
# Machines that are rented by the minute may be taken away several times.
_RETRIES = 10
_POLL_SECONDS = 0.05
_SHARED_STORAGE = "the files must be on storage that every node sees, under the same path"


@dataclass(frozen=True)
class _Title:
    """All that a worker needs to know."""

    words: list[str]
    rows: list[Row]
    folder: str
    sizes: dict[str, int]
    version: str = _vmaf.VERSION

    def open(self, threads: int) -> _vmaf.Command:
        """Checks, on a worker, that it has the driver's files."""
        node = f"the node {socket.gethostname()} ({ray.util.get_node_ip_address()})"
        if self.version != _vmaf.VERSION:
            raise Error(f"{node} has vmaf {_vmaf.VERSION}, and the driver has {self.version}")
        with suppress(OSError):
            os.chdir(self.folder)
        for file, size in self.sizes.items():
            if not os.path.exists(file):
                raise MissingFileError(f"{node} cannot see {file}; {_SHARED_STORAGE}")
            if os.path.getsize(file) != size:
                raise MissingFileError(f"{node} sees another file as {file}; {_SHARED_STORAGE}")
        return _vmaf.Command([f"--threads={threads}", *self.words])


@ray.remote(max_retries=_RETRIES)
def _split(title: _Title, threads: int, cpus: int, gpus: int, parts: int | None) -> bytes:
    return title.open(threads).split(title.rows, cpus, gpus, parts)


@ray.remote(max_retries=_RETRIES)
def _score(title: _Title, threads: int, split: bytes, part: int) -> bytes:
    return title.open(threads).score_part(title.rows, _vmaf.Split(split), part)


@dataclass(frozen=True)
class _Seats:
    """How many parts fit on the cluster at once, and the cores of each."""

    count: int
    cores: int

    @staticmethod
    def on_cpus(nodes: list[dict[str, float]]) -> _Seats:
        sizes = [size for node in nodes if (size := int(node.get("CPU", 0)))] or [1]
        # The most cores in use, and then the largest parts.
        choices = range(min(max(sizes), _MOST_CORES_A_PART), 0, -1)
        least = 0.9 * sum(sizes)
        cores = next(n for n in choices if sum(size // n * n for size in sizes) >= least)
        return _Seats(sum(size // cores for size in sizes), cores)

    @staticmethod
    def on_gpus(nodes: list[dict[str, float]]) -> _Seats:
        shares = [(int(n["GPU"]), int(n.get("CPU", 0) / n["GPU"])) for n in nodes if n.get("GPU")]
        return _Seats(sum(gpus for gpus, _ in shares), min((c for _, c in shares), default=0))


class _Checkpoint:
    """The finished work of one title, in a folder whose name stands for its files and flags."""

    def __init__(self, root: Path, title: _Title) -> None:
        times = [os.stat(file).st_mtime_ns for file in title.sizes]
        self._folder = root / hashlib.sha256(repr((title, times)).encode()).hexdigest()[:32]

    def has(self, name: str) -> bool:
        return (self._folder / name).exists()

    def read(self, name: str) -> bytes:
        return (self._folder / name).read_bytes()

    def write(self, name: str, data: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
            file.write(data)
        os.replace(file.name, self._folder / name)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


# Yields tasks to wait for, and is resumed with each as it ends, until it has the outcomes.
_Steps = Generator[list[Any], Any, list[_vmaf.Outcome]]


class Cluster:
    """The library submits titles to it, and polls it for their outcomes."""

    def __init__(
        self,
        cluster: object,
        words: list[str],
        checkpoint: AnyPath | None,
        parts: int | None,
        keeps_outcomes: bool,
    ) -> None:
        self._is_ours = not ray.is_initialized()
        if self._is_ours:
            ray.init(address=cluster if isinstance(cluster, str) else "auto")
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vmaf"
        self._root = Path(checkpoint or cache).absolute()
        self._words, self._parts, self._keeps_outcomes = words, parts, keeps_outcomes
        self._waiting: deque[tuple[int, list[Row]]] = deque()
        self._started: dict[int, _Steps] = {}
        self._tasks: dict[Any, int] = {}
        self._ended: deque[tuple[int, list[_vmaf.Outcome] | Error]] = deque()
        self._checkpoints: dict[int, _Checkpoint] = {}
        self._delivered: list[int] = []
        self._has_failures = False
        self._frames: tuple[int, int | None] = (0, None)
        self._survey()

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *_: object) -> None:
        self._cancel(list(self._tasks))
        if self._is_ours:
            ray.shutdown()

    def run(
        self,
        command: _vmaf.Command,
        rows: list[Row] | None,
        show: Observer | None,
        counts_frames: bool,
    ) -> Findings:
        self._root.mkdir(parents=True, exist_ok=True)
        job = hashlib.sha256(repr((os.getcwd(), self._words, rows)).encode()).hexdigest()[:32]
        if show is not None and counts_frames:
            observer = show
            show = lambda *_: observer(*self._frames)  # noqa: E731
        found = command.run(rows, self._keeps_outcomes, self._root / job, self, show)
        # After a failure, the same call has only that title left to do.
        if not (self._has_failures and self._keeps_outcomes):
            self._forget_delivered()
        return found

    def submit(self, ticket: int, rows: list[Row]) -> None:
        self._waiting.append((ticket, rows))

    def poll(self) -> tuple[int, list[_vmaf.Outcome] | Error] | None:
        if not self._keeps_outcomes:
            # Their summaries are in the library's journal by now.
            self._forget_delivered()
        # Splits are large, so titles start only a little ahead of the cluster.
        room = 2 * (self._cpus.count + self._gpus.count)
        while self._waiting and len(self._started) < room and not self._ended:
            ticket, rows = self._waiting.popleft()
            self._started[ticket] = self._steps(ticket, rows)
            self._advance(ticket, None)
        if not self._ended:
            for task in ray.wait(list(self._tasks), timeout=_POLL_SECONDS)[0]:
                self._advance(self._tasks.pop(task), task)
        if not self._ended:
            return None
        ticket, answer = self._ended.popleft()
        self._has_failures |= isinstance(answer, Error)
        self._delivered += [] if isinstance(answer, Error) else [ticket]
        return ticket, answer

    def _survey(self) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        self._cpus, self._gpus = _Seats.on_cpus(nodes), _Seats.on_gpus(nodes)

    def _advance(self, ticket: int, ended: Any) -> None:
        try:
            self._tasks.update(dict.fromkeys(self._started[ticket].send(ended), ticket))
            return
        except StopIteration as finished:
            self._ended.append((ticket, finished.value))
        except Error as error:
            self._ended.append((ticket, error))
        del self._started[ticket]
        self._abandon(ticket)

    def _steps(self, ticket: int, rows: list[Row]) -> _Steps:
        title = self._title(rows)
        kept = self._checkpoints[ticket] = _Checkpoint(self._root, title)
        if not kept.has("split"):
            kept.write("split", _answer((yield [self._start_split(title, self._parts)])))
        try:
            return (yield from self._score_parts(title, kept))
        except InputError:
            is_cut = _vmaf.Split(kept.read("split")).parts > 1
            self._abandon(ticket)
            kept.clear()
            if not is_cut:
                raise
        # As on one machine, ranges that fail or disagree leave the last word to a single pass.
        kept.write("split", _answer((yield [self._start_split(title, 1)])))
        return (yield from self._score_parts(title, kept))

    def _title(self, rows: list[Row]) -> _Title:
        files = [os.path.abspath(file) for file in _vmaf.Command(self._words).files(rows)]
        for file in files:
            if os.path.exists(file) and not os.path.isfile(file):
                raise InputError(f"{file} is no ordinary file; {_SHARED_STORAGE}")
        sizes = {file: os.path.getsize(file) for file in files if os.path.exists(file)}
        return _Title(self._words, rows, os.getcwd(), sizes)

    def _start_split(self, title: _Title, parts: int | None) -> Any:
        self._survey()
        titles = len(self._waiting) + len(self._started)
        cpus, gpus = (-(-seats.count // titles) for seats in (self._cpus, self._gpus))
        # It mostly waits for storage. Asking for no core keeps it from queueing behind the parts.
        return _split.options(num_cpus=0).remote(title, self._cpus.cores, cpus, gpus, parts)

    def _score_parts(self, title: _Title, kept: _Checkpoint) -> _Steps:
        data = kept.read("split")
        split = _vmaf.Split(data)
        gpus = int(split.suits_gpus and self._gpus.count > 0)
        cores = (self._gpus if gpus else self._cpus).cores
        score, shared = _score.options(num_cpus=cores, num_gpus=gpus), ray.put(data)
        due = [part for part in range(split.parts) if not kept.has(str(part))]
        tasks = {score.remote(title, max(cores, 1), shared, part): part for part in due}
        new = list(tasks)
        while True:
            done = split.parts - len(tasks)
            self._frames = ((split.pairs or 0) * done // split.parts, split.pairs)
            if not tasks:
                return split.merge([kept.read(str(part)) for part in range(split.parts)])
            ended = yield new
            kept.write(str(tasks.pop(ended)), _answer(ended))
            new = []

    def _abandon(self, ticket: int) -> None:
        self._cancel([task for task, owner in self._tasks.items() if owner == ticket])

    def _cancel(self, tasks: list[Any]) -> None:
        for task in tasks:
            del self._tasks[task]
            ray.cancel(task)

    def _forget_delivered(self) -> None:
        while self._delivered:
            self._checkpoints.pop(self._delivered.pop()).clear()


def _answer(task: Any) -> bytes:
    """Raises what the task did, without Ray's wrapping."""
    try:
        answer: bytes = ray.get(task)
    except ray.exceptions.RayTaskError as failure:
        cause = failure.cause
        raise (cause if isinstance(cause, Error) else Error(str(failure))) from None
    except ray.exceptions.RayError as failure:
        raise Error(f"Ray gave up on a task: {failure}") from failure
    return answer
