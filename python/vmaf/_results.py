"""What `compare` and `score` give."""

from __future__ import annotations

import base64
import html
import json
import pathlib
import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

from . import _vmaf
from ._errors import Error, ScoreWarning
from ._options import Path

# The command starts through this package, and should not wait for NumPy.
if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

# The summary as JSON, the same as a table, each encode's outcome if it was kept, and warnings.
Findings = tuple[str, str, list[_vmaf.Outcome | None], list[str]]

_MOST_PLOTTED = 24


def _array(data: bytes, kind: str) -> Any:
    import numpy as np

    return np.frombuffer(data, kind).copy()


def _display(text: str, outcomes: list[_vmaf.Outcome]) -> str:
    page = f"<pre>{html.escape(text)}</pre>"
    if 0 < len(outcomes) <= _MOST_PLOTTED:
        svg = base64.b64encode(_vmaf.plot(outcomes)).decode()
        page += f'<img alt="The score of each frame" src="data:image/svg+xml;base64,{svg}">'
    return page


class _Shown:
    """What one result and several have in common."""

    _flags: list[str]

    def _outcomes(self) -> list[_vmaf.Outcome]:
        raise NotImplementedError

    def report(self, path: Path | None = None) -> str:
        """Gives the HTML report, and writes it to any `path`.

        Its pictures are read from the videos again, so frames that were in memory have none.
        """
        page, omissions = _vmaf.report(self._outcomes(), _vmaf.Command(self._flags), path)
        for why in omissions:
            warnings.warn(f"no pictures in the report: {why}", ScoreWarning, stacklevel=2)
        return page

    def save_maps(self, folder: Path, frames: str | None = None) -> list[pathlib.Path]:
        """Writes PNGs of where each metric sees loss, in frames such as "7,20-22" or "worst:3"."""
        return _vmaf.save_maps(self._outcomes(), folder, frames)


class Result(_Shown):
    """The scores of one encode. `result["vmaf"]` has one for each frame, as a NumPy array.

    Attributes:
        summary: Its entry in the command's `--summary`: size, bitrate, pooled scores and so on.
    """

    def __init__(
        self, summary: dict[str, Any], outcome: _vmaf.Outcome | None, flags: list[str]
    ) -> None:
        self.summary, self._outcome, self._flags = summary, outcome, flags

    def _outcomes(self) -> list[_vmaf.Outcome]:
        return [self._scored]

    @property
    def _scored(self) -> _vmaf.Outcome:
        if self._outcome is None:
            why = self.error or "they were not kept, as per_frame was False"
            raise Error(f"{self.encode} has no scores of frames: {why}")
        return self._outcome

    def __getitem__(self, metric: str) -> NDArray[np.float64]:
        scores: NDArray[np.float64] = _array(self._scored.scores(metric), "float64")
        return scores

    def keys(self) -> list[str]:
        """The metrics' names, as in logs: those that the models read, and then the models."""
        return self._outcome.labels() if self._outcome else []

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    @property
    def reference(self) -> str:
        """The reference's name."""
        return str(self.summary["reference"])

    @property
    def encode(self) -> str:
        """The encode's name."""
        return str(self.summary["file"])

    @property
    def frames(self) -> NDArray[np.int64]:
        """The index in the encode of each frame that was scored."""
        frames: NDArray[np.int64] = _array(self._scored.frames(), "int64")
        return frames

    @property
    def reference_frames(self) -> NDArray[np.int64]:
        """The index of the reference frame that each was scored against."""
        frames: NDArray[np.int64] = _array(self._scored.reference_frames(), "int64")
        return frames

    @property
    def mean(self) -> float:
        """The mean of the first model, or else of the first feature."""
        pooled = next(iter(self.summary["metrics"].values()), None)
        return float(pooled["mean"]) if pooled and pooled["mean"] is not None else self.pool()

    def pool(self, metric: str | None = None, method: str = "mean") -> float:
        """Pools a metric, or the first: mean, harmonic, min, max, median, or p5 and the like."""
        return self._scored.pool(metric or next(iter(self.summary["metrics"]), "vmaf"), method)

    @property
    def aggregates(self) -> dict[str, float]:
        """The scores of the video as a whole, such as APSNR."""
        return dict(self._scored.aggregates())

    @property
    def backend(self) -> str:
        """The hardware that computed it, in words."""
        return self._scored.backend()

    @property
    def notes(self) -> list[str]:
        """What was done to the videos, and what is odd about them."""
        return [*self.summary["adjustments"], *self.summary["warnings"]]

    @property
    def error(self) -> str | None:
        """Why a pair of a list has no scores."""
        error: str | None = self.summary["error"]
        return error

    @property
    def passed(self) -> bool:
        """Whether it has scores, and they keep to `fail_under` and `fail_over`."""
        gate = self.summary["gate"]
        return self.error is None and (gate is None or gate["passed"])

    def to_pandas(self) -> pd.DataFrame:
        """A row for each frame, and a column for each metric."""
        import pandas as pd

        columns = {metric: self[metric] for metric in self}
        return pd.DataFrame(columns, index=pd.Index(self.frames, name="frame"))

    def save_log(self, path: Path, *, decimals: int | None = 6) -> None:
        """Writes libvmaf's log, as the extension says. With `decimals=None`, scores are in full."""
        self._scored.save_log(path, decimals)

    def __str__(self) -> str:
        return _vmaf.table([self._outcome]) if self._outcome else repr(self)

    def __repr__(self) -> str:
        means = (f"{name}={pooled['mean']}" for name, pooled in self.summary["metrics"].items())
        facts = self.error or ", ".join([f"{self.summary['frames_scored']} frames", *means])
        return f"<vmaf.Result of {self.encode!r}: {facts}>"

    def _repr_html_(self) -> str:
        return _display(str(self), [self._outcome] if self._outcome else [])


class Results(_Shown, Sequence[Result]):
    """A `Result` for each encode, in their order.

    Attributes:
        summary: The command's `--summary`, with "encodes" and "bd_rate".
    """

    def __init__(self, findings: Findings, flags: list[str]) -> None:
        """Warns the user's own line of what the command would print to standard error."""
        summary, self._text, outcomes, lines = findings
        self.summary: dict[str, Any] = json.loads(summary)
        self._flags = flags
        entries = zip(self.summary["encodes"], outcomes, strict=True)
        self._results = [Result(entry, outcome, flags) for entry, outcome in entries]
        for result in self:
            lines += [result.error] if result.error else result.summary["warnings"]
        for line in dict.fromkeys(lines):
            warnings.warn(line, ScoreWarning, stacklevel=3)

    def _outcomes(self) -> list[_vmaf.Outcome]:
        return [result._scored for result in self if not result.error]

    def __len__(self) -> int:
        return len(self._results)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        if isinstance(index, str):
            raise TypeError(f"expected the index of an encode first, as in results[0][{index!r}]")
        return self._results[index]

    @property
    def bd_rate(self) -> list[dict[str, Any]]:
        """That of each later ladder against the first, for each metric."""
        return list(self.summary["bd_rate"])

    @property
    def passed(self) -> bool:
        """Whether every encode has."""
        return all(result.passed for result in self)

    def to_pandas(self) -> pd.DataFrame:
        """A row for each encode, with columns such as bitrate_kbps and vmaf_mean."""
        import pandas as pd

        rows = [dict(result.summary) for result in self]
        for row in rows:
            row.update(row.pop("metrics"))
        return pd.json_normalize(rows, sep="_")

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        is_one_title = len({result.reference for result in self}) == 1
        outcomes = [result._outcome for result in self if result._outcome and is_one_title]
        return _display(self._text, outcomes)
