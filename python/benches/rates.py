"""Frames a second through the Python package, for docs/python.md and docs/ray.md.

rates.py numpy REFERENCE ENCODE RUST_RATE    beside the Rust API; see rust_rate.rs
rates.py cuda REFERENCE ENCODE               from PyTorch's tensors
rates.py peers REFERENCE ENCODE              vmaf-torch and pyvmaf
rates.py cluster NODES REFERENCE ENCODE...   Ray on this machine's cores, beside one process
rates.py gpu_cluster REFERENCE ENCODE...     the same on its GPU

The videos are 1080p files. For the clusters they should be long.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import vmaf

CORES = len(os.sched_getaffinity(0))
RUNS = int(os.environ.get("RUNS", "5"))


def luma(files: list[str], width: int, height: int, frames: int) -> Any:
    """The videos as one array, looped to that many frames."""
    videos = []
    for file in files:
        filters = f"scale={width}:{height},format=yuv420p,extractplanes=y"
        flags = ["-vf", filters, "-frames:v", str(frames), "-f", "rawvideo", "-"]
        samples = subprocess.check_output(["ffmpeg", "-v", "error", "-i", file, *flags])
        video = np.frombuffer(samples, "u1").reshape(-1, height, width)
        videos.append(video[np.arange(frames) % len(video)])
    return np.stack(videos)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    answer = work()
    return time.perf_counter() - started, answer


def show_rate(title: str, frames: int, work: Callable[[], Any]) -> None:
    work()
    rate = frames / statistics.median(timed(work)[0] for _ in range(RUNS))
    print(f"{title}: {rate:.1f}", flush=True)


def from_numpy(reference: str, encode: str, rust_rate: str) -> None:
    for width, height, frames_a_thread in [(640, 360, 120), (1920, 1080, 20)]:
        for threads in (0, CORES):
            frames = frames_a_thread * max(threads, 1)
            videos, ours, theirs = luma([reference, encode], width, height, frames), [], []
            with tempfile.NamedTemporaryFile() as file:
                videos.tofile(file.name)
                words = [rust_rate, file.name, str(width), str(height), str(threads)]
                with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as rust:
                    assert rust.stdin
                    assert rust.stdout
                    for _ in range(RUNS):
                        os.write(rust.stdin.fileno(), b"\n")
                        seconds, mean = map(float, rust.stdout.readline().split())
                        theirs.append(frames / seconds)
                        score = partial(vmaf.score, *videos, threads=threads, backend="cpu")
                        seconds, result = timed(score)
                        ours.append(frames / seconds)
                        assert result.mean == mean
            share = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
            rates = f"{statistics.median(ours):.1f}, Rust {statistics.median(theirs):.1f}"
            print(f"NumPy, {height}p, {threads} threads: {rates}, {share:.1%}", flush=True)


def from_cuda(reference: str, encode: str) -> None:
    import torch

    videos = torch.from_numpy(luma([reference, encode], 1920, 1080, 120)).cuda().repeat(1, 20, 1, 1)

    def one_by_one() -> None:
        scorer = vmaf.Scorer()
        for theirs, ours in zip(*videos, strict=True):
            scorer.push(theirs, ours)
        scorer.finish()

    for frames in (2400, 1000, 250, 60):
        show_rate(f"CUDA, a batch of {frames}", frames, partial(vmaf.score, *videos[:, :frames]))
    show_rate("CUDA, one by one", 2400, one_by_one)
    show_rate("CUDA, float32", 1000, partial(vmaf.score, *(videos[:, :1000] / 255)))
    rgb = videos[:, :1000, None].repeat(1, 1, 3, 1, 1)
    show_rate("CUDA, RGB", 1000, partial(vmaf.score, *rgb, matrix="bt709"))


def of_peers(reference: str, encode: str) -> None:
    import pyvmaf
    import torch
    import vmaf_torch

    for size in [(640, 360), (1920, 1080)]:
        videos = luma([reference, encode], *size, 32)
        model, tensors = (
            vmaf_torch.VMAF().cuda(),
            torch.from_numpy(videos)[:, :, None].cuda().float(),
        )
        with torch.no_grad():
            on_gpu = partial(lambda model, tensors: model(*tensors).cpu(), model, tensors)
            show_rate(f"vmaf-torch, CUDA, {size[1]}p", 32, on_gpu)
        # It takes one still at a time, with three channels.
        stills = [np.repeat(video[0], 3).tobytes() for video in videos]
        show_rate(f"pyvmaf, {size[1]}p", 1, partial(pyvmaf.Vmaf().calculate, *stills, size=size))


def on_cluster(nodes: list[dict[str, int]], backend: Any, reference: str, *encodes: str) -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from local_cluster import local_cluster  # type: ignore[import-not-found]

    with local_cluster(nodes) as cluster:
        import ray

        connection = ray.init(address=cluster.address)
        compare = partial(vmaf.compare, reference, encodes, backend=backend)
        for _ in range(RUNS):
            (alone, expected), (shared, found) = (
                timed(compare),
                timed(partial(compare, cluster=connection)),
            )
            for ours, theirs in zip(found, expected, strict=True):
                assert np.array_equal(ours["vmaf"], theirs["vmaf"])
            pairs = sum(len(result.frames) for result in found)
            rates = f"{pairs / shared:.0f} on Ray, {pairs / alone:.0f} in one process"
            print(f"{pairs} pairs: {rates}, {alone / shared:.1%}; {found[0].backend}", flush=True)
        ray.shutdown()


def on_cores(count: str, *files: str) -> None:
    on_cluster([{"num_cpus": CORES // int(count)}] * int(count), "cpu", *files)


def on_gpu(*files: str) -> None:
    on_cluster([{"num_cpus": CORES, "num_gpus": 1}], "auto", *files)


if __name__ == "__main__":
    jobs: dict[str, Callable[..., None]] = {
        "numpy": from_numpy,
        "cuda": from_cuda,
        "peers": of_peers,
        "cluster": on_cores,
        "gpu_cluster": on_gpu,
    }
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("words", nargs="+")
    arguments = parser.parse_args()
    jobs[arguments.job](*arguments.words)
