"""The keyword options. Each is the command's flag of that name, and the library parses it."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._errors import InputError

Path = str | os.PathLike[str]
Gate = str | float
# A reference, an encode, its video track, its ladder and its tags.
Row = tuple[str, str, int | None, str | None, dict[str, str]]


class ScoringOptions(TypedDict, total=False):
    """Those that files and frames in memory share."""

    model: Path | Sequence[Path] | None
    feature: str | Sequence[str] | None
    no_prediction: bool
    aom_ctc: str | None
    nflx_ctc: str | None
    convert: bool
    scale: str | tuple[int, int] | None
    color_range_ref: str | None
    color_range_dist: str | None
    color_primaries_ref: str | None
    color_primaries_dist: str | None
    color_trc_ref: str | None
    color_trc_dist: str | None
    color_matrix_ref: str | None
    color_matrix_dist: str | None
    subsample: int | None
    fail_under: Gate | Sequence[Gate] | None
    fail_over: Gate | Sequence[Gate] | None
    backend: Literal["auto", "cpu", "cuda"] | None
    threads: int | None
    cpumask: int | None
    gpumask: int | None


class OutputOptions(TypedDict, total=False):
    """The files to write."""

    output: Path | Sequence[Path] | None
    xml: bool
    json: bool
    csv: bool
    sub: bool
    precision: int | Literal["full"] | None
    summary: Path | Sequence[Path] | None
    plot: Path | None
    report: Path | None


class MergeOptions(OutputOptions, total=False):
    """Those of `merge`."""

    fail_under: Gate | Sequence[Gate] | None
    fail_over: Gate | Sequence[Gate] | None


class CompareOptions(ScoringOptions, OutputOptions, total=False):
    """Those of `compare`."""

    width: int | None
    height: int | None
    width_ref: int | None
    width_dist: int | None
    height_ref: int | None
    height_dist: int | None
    pixel_format: str | int | None
    bitdepth: int | None
    track_ref: int | None
    track_dist: int | None
    filter_ref: str | None
    filter_dist: str | None
    no_film_grain: bool
    align: Literal["auto", "none"] | None
    frame_cnt: int | None
    frame_skip_ref: int | None
    frame_skip_dist: int | None
    frame_range: str | range | tuple[int | None, int | None] | None
    part: Path | Sequence[Path] | None
    maps: Path | None
    map_frames: str | None
    decoder: Literal["auto", "ffmpeg", "nvdec"] | None
    ranges: int | None


def words(options: Mapping[str, object], known: Any) -> list[str]:
    """The command line for `options`, which must be among the keys of the `known` class."""
    found = []
    for name, value in options.items():
        if name not in known.__optional_keys__:
            close = difflib.get_close_matches(name, known.__optional_keys__, 1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise TypeError(f"unexpected keyword argument {name!r}{hint}")
        if value is True:
            found.append(f"--{name}")
        elif value is not None and value is not False:
            found += [f"--{name}={text}" for text in _texts(name, value)]
    return found


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def path(value: Any) -> str:
    if not is_path(value):
        hint = "; vmaf.score takes frames in memory" if hasattr(value, "shape") else ""
        raise TypeError(f"expected a path, and found {type(value).__name__}{hint}")
    return os.fsdecode(value)


def listed(value: Any) -> str:
    """A path that stands in a list of words, where a hyphen would make it a flag."""
    text = path(value)
    return os.path.join(os.curdir, text) if text.startswith("-") and text != "-" else text


def _texts(name: str, value: Any) -> list[str]:
    if is_path(value):
        return [os.fsdecode(value)]
    if not isinstance(value, Iterable):
        return [str(value)]
    if name == "scale":
        return ["x".join(map(str, value))]
    if name != "frame_range":
        return [text for item in value for text in _texts(name, item)]
    if isinstance(value, range):
        if value.step != 1:
            raise InputError("expected a frame_range with a step of 1; subsample gives a step")
        value = (value.start, value.stop)
    return [":".join("" if end is None else str(end) for end in value)]
