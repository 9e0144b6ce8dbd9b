"""Scores frames that are in memory."""

from __future__ import annotations

import itertools
from collections.abc import Sized
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from . import _frames, _vmaf
from ._errors import InputError
from ._options import ScoringOptions, words
from ._progress import Observer, Progress, observing
from ._results import Result, Results

if TYPE_CHECKING:
    from typing_extensions import Unpack

Matrix = Literal["bt601", "bt709", "bt2020"]
_T = TypeVar("_T")
_ENDED = object()


def _for_both(value: _T | tuple[_T, _T]) -> tuple[_T, _T]:
    return value if isinstance(value, tuple) else (value, value)


class Scorer:
    """Scores pairs of frames as they come.

    >>> scorer = vmaf.Scorer()
    >>> for reference, distorted in frames:
    ...     scorer.push(reference, distorted)
    ...     for scores in scorer.completed():
    ...         print(scores["frame"], scores["vmaf"])
    >>> result = scorer.finish()

    It takes the frames and the options of `score`.
    """

    def __init__(
        self,
        *,
        pixel_format: str | tuple[str | None, str | None] | None = None,
        bitdepth: int | tuple[int | None, int | None] | None = None,
        matrix: Matrix | None = None,
        **options: Unpack[ScoringOptions],
    ) -> None:
        names = ["--reference=reference", "--distorted=distorted"]
        self._flags = names + words(options, ScoringOptions)
        self._scorer = _vmaf.Scorer(_vmaf.Command(self._flags), matrix)
        self._formats: tuple[str | None, str | None] = _for_both(pixel_format)
        self._depths: tuple[int | None, int | None] = _for_both(bitdepth)

    def push(self, reference: Any, distorted: Any) -> None:
        """Submits one pair of frames. Their memory may be reused as soon as it returns."""
        self._scorer.push(self._sides(reference, distorted), False, False, None)

    def extend(self, reference: Any, distorted: Any) -> None:
        """Submits a batch of frames, or all those of two iterables."""
        self._extend(reference, distorted, False, None)

    def completed(self, *, wait: bool = False) -> list[dict[str, float]]:
        """The frames that have gained their last score since the call before.

        Each has its index under "frame", and its scores by name. With `wait`, they are all that can
        be scored yet. VMAF looks ahead, so the latest frame waits for the next, or for `finish`.
        """
        return self._scorer.completed(wait)

    def finish(self) -> Result:
        """Ends the video, and gives all its scores."""
        return Results(self._scorer.finish(), self._flags)[0]

    def _sides(self, *frames: Any) -> list[_frames.Side]:
        return list(map(_frames.side, frames, self._formats, self._depths))

    def _extend(
        self, reference: Any, distorted: Any, is_whole: bool, show: Observer | None
    ) -> None:
        if not _frames.is_series(reference) and not _frames.is_series(distorted):
            self._scorer.push(self._sides(reference, distorted), True, is_whole, show)
            return
        videos = [_one_by_one(reference), _one_by_one(distorted)]
        total = len(videos[0]) if isinstance(videos[0], Sized) else None
        for done, (theirs, ours) in enumerate(itertools.zip_longest(*videos, fillvalue=_ENDED)):
            if theirs is _ENDED or ours is _ENDED:
                shorter = "reference" if theirs is _ENDED else "distorted"
                raise InputError(f"expected videos of one length, and {shorter} has {done} frames")
            self.push(theirs, ours)
            if show:
                show(done + 1, total)


def _one_by_one(video: Any) -> Any:
    is_planes = isinstance(video, tuple | list) and not _frames.is_series(video)
    return zip(*video, strict=True) if is_planes else video


def score(
    reference: Any,
    distorted: Any,
    *,
    pixel_format: str | tuple[str | None, str | None] | None = None,
    bitdepth: int | tuple[int | None, int | None] | None = None,
    matrix: Matrix | None = None,
    progress: Progress = None,
    **options: Unpack[ScoringOptions],
) -> Result:
    """Scores frames in memory, the first with the first and so on.

    Each video is one of these, from NumPy or any library with DLPack. Arrays on a GPU are scored
    there. For a single frame, leave out the first axis.

    - Luma, as `(frames, height, width)`.
    - A tuple of planes, `(y, u, v)`, or `(y, uv)` for NV12 and P010.
    - RGB, as `(frames, height, width, 3)` or `(frames, 3, height, width)`, with a `matrix`.
    - A list or an iterator of single frames, which may be PyAV's.

    Args:
        pixel_format: FFmpeg's name for any other arrangement, such as "bgr", or "nv12" for an
            array of `(frames, height * 3 / 2, width)`.
        bitdepth: The depth of 16-bit samples, or that to which floats from 0 to 1 are rounded in
            place of 8. Like `pixel_format`, it may be a pair, one for each video.
        matrix: That by which RGB becomes limited-range YUV.
        progress: As for `compare`.
        **options: The command's flags for metrics, gates and hardware, such as `model`, `feature`,
            `scale` and `threads`.
    """
    scorer = Scorer(pixel_format=pixel_format, bitdepth=bitdepth, matrix=matrix, **options)
    with observing(progress, "frames") as show:
        scorer._extend(reference, distorted, True, show)
    return Results(scorer._scorer.finish(), scorer._flags)[0]
