"""The progress bar."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Observer = Callable[[int, int | None], object]
Progress = bool | Observer | None

_QUIET_SECONDS = 1.0


class _Bar:
    """Appears only once the work has proved long, so that short calls pay nothing for it."""

    def __init__(self, unit: str, delay: float) -> None:
        self._unit, self._due = unit, time.monotonic() + delay
        self._bar: Any = None

    def __call__(self, done: int, total: int | None) -> None:
        if self._bar is not None:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
        elif time.monotonic() >= self._due:
            from tqdm import tqdm

            self._bar = tqdm(initial=done, total=total, unit=f" {self._unit}", leave=False)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def observing(progress: Progress, unit: str) -> Iterator[Observer | None]:
    """What to call with the counts. By default that draws a bar in a terminal or a notebook."""
    if callable(progress):
        yield progress
    elif progress or (progress is None and _is_watched()):
        bar = _Bar(unit, 0 if progress else _QUIET_SECONDS)
        try:
            yield bar
        finally:
            bar.close()
    else:
        yield None
