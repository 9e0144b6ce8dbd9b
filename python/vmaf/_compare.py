"""Scores files."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, overload

from . import _vmaf
from ._errors import InputError
from ._options import CompareOptions, MergeOptions, Path, Row, is_path, listed, path, words
from ._progress import Progress, observing
from ._results import Result, Results

if TYPE_CHECKING:
    from typing_extensions import Unpack

Encodes = Iterable[Path] | Mapping[str, Iterable[Path]]
Pairs = Path | Iterable[tuple[Path, Path | Encodes] | Mapping[str, Any]]


class _Options(CompareOptions, total=False):
    progress: Progress
    cluster: object
    checkpoint: Path | None
    parts: int | None


@overload
def compare(reference: Path, encodes: Path, **options: Unpack[_Options]) -> Result: ...  # type: ignore[overload-overlap]
@overload
def compare(reference: Path, encodes: Encodes, **options: Unpack[_Options]) -> Results: ...
@overload
def compare(*, pairs: Pairs, per_frame: bool = True, **options: Unpack[_Options]) -> Results: ...
def compare(
    reference: Path | None = None,
    encodes: Path | Encodes | None = None,
    *,
    pairs: Pairs | None = None,
    per_frame: bool = True,
    progress: Progress = None,
    cluster: object = None,
    checkpoint: Path | None = None,
    parts: int | None = None,
    **options: Unpack[CompareOptions],
) -> Result | Results:
    """Scores encodes against their reference, as the `vmaf` command does.

    Args:
        reference: The original: y4m, raw YUV, or whatever FFmpeg decodes.
        encodes: One file, which gives a `Result`. A list, a master playlist, or a mapping of
            ladders' names to lists gives `Results`.
        pairs: In place of those two, a CSV file as for `--pairs`, or a list of
            `(reference, encodes)`, or of such a file's rows as mappings. A pair that fails has an
            `error`, and does not stop the others.
        per_frame: Whether the results of `pairs` keep each frame's scores. A catalogue's do not
            fit in memory. Without them, an interrupted list resumes as the command's does.
        progress: Whether to show a bar, or a function of the counts done and in all. By default
            long work has a bar in a terminal or a notebook.
        cluster: A Ray cluster to do the work: its address, "auto", or what `ray.init` returned.
        checkpoint: The folder in which a cluster's finished work is kept until the call ends, in
            place of `~/.cache/vmaf`. The same call resumes from it.
        parts: How many ranges a cluster cuts each title into, in place of a number that follows
            from its length.
        **options: The command's flags, such as `model="vmaf_v1.0.16_3d0h"`, `scale="1080p"` or
            `output="log.json"`. True gives a switch, and a list repeats a flag.
    """
    flags, rows = words(options, CompareOptions), None
    if pairs is None and reference is not None and encodes is not None:
        flags += [f"--reference={path(reference)}", *_encode_words(encodes)]
    elif pairs is None or reference is not None or encodes is not None:
        raise TypeError("expected a reference and its encodes, or else pairs")
    elif is_path(pairs):
        flags.append(f"--pairs={path(pairs)}")
    else:
        # The rows take the place of the list that this names.
        flags.append("--pairs=-")
        rows = _rows(pairs)
    command, per_frame = _vmaf.Command(flags), per_frame or pairs is None

    with ExitStack() as stack:
        show = stack.enter_context(observing(progress, "frames" if pairs is None else "encodes"))
        if cluster is None or cluster is False:
            if checkpoint is not None or parts is not None:
                raise TypeError("checkpoint and parts need a cluster")
            found = command.run(rows, per_frame, None, None, show)
        else:
            from ._cluster import Cluster

            delegate = stack.enter_context(Cluster(cluster, flags, checkpoint, parts, per_frame))
            found = delegate.run(command, rows, show, counts_frames=pairs is None)
    results = Results(found, flags)
    return results[0] if is_path(encodes) and len(results) == 1 else results


def merge(parts: Iterable[Path], **options: Unpack[MergeOptions]) -> Results:
    """Joins the files that `part=` or `--part` wrote into the results of a whole run."""
    flags = [*words(options, MergeOptions), "--merge", *map(listed, parts)]
    return Results(_vmaf.Command(flags).run(None, True, None, None, None), flags)


def _ladders(encodes: Any) -> list[tuple[str | None, list[str]]]:
    def files(given: Any) -> list[str]:
        is_list = isinstance(given, Iterable) and not is_path(given) and not hasattr(given, "ndim")
        return [path(file) for file in given] if is_list or _is_column(given) else [path(given)]

    named = encodes.items() if isinstance(encodes, Mapping) else [(None, encodes)]
    ladders = [(None if name is None else str(name), files(given)) for name, given in named]
    if not ladders or not all(found for _, found in ladders):
        raise InputError("expected at least one encode, and found an empty list")
    return ladders


def _is_column(value: Any) -> bool:
    return getattr(value, "ndim", None) == 1


def _encode_words(encodes: Any) -> list[str]:
    found = []
    for name, files in _ladders(encodes):
        if name is None:
            found += [f"--distorted={file}" for file in files]
        else:
            found += ["--ladder", name, *map(listed, files)]
    return found


def _rows(pairs: Any) -> list[Row]:
    rows: list[Row] = []
    for pair in pairs.to_dict("records") if hasattr(pairs, "to_dict") else pairs:
        tags = {}
        if isinstance(pair, Mapping) and {"reference", "distorted"} <= pair.keys():
            tags = dict(pair)
            reference, encodes, ladder = (tags.pop(key, None) for key in _COLUMNS)
            pair = (reference, {ladder: encodes} if isinstance(ladder, str) and ladder else encodes)
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(
                "expected pairs of (reference, encodes), or mappings with the keys "
                f"'reference' and 'distorted', and found {pair!r}"
            )
        texts = {str(key): str(value) for key, value in tags.items()}
        for name, files in _ladders(pair[1]):
            rows += [(path(pair[0]), file, None, name, texts) for file in files]
    if not rows:
        raise InputError("expected at least one pair, and found an empty list")
    return rows


_COLUMNS = ("reference", "distorted", "ladder")
