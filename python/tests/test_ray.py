"""A cluster gives one machine's bits, whatever is killed on the way."""

import functools
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from local_cluster import local_cluster
from support import bits, write_clips

import vmaf

ray = pytest.importorskip("ray")
pytestmark = pytest.mark.usefixtures("in_clips")

LADDER = ["crf28.mp4", "crf44.mp4"]
TITLE = {"reference": "master.y4m", "encodes": LADDER}
PAIRS = {"pairs": [("master.y4m", LADDER), ("crf20.mp4", "crf36.mp4")]}
JOBS = pytest.mark.parametrize("job", [TITLE, PAIRS], ids=["a title", "a list"])

# Notes each start of FFmpeg that seeks, and holds it while the pattern in `hold` matches a file.
FFMPEG = """#!/bin/sh
case " $* " in *" -ss "*)
    echo $PPID $CUDA_VISIBLE_DEVICES >>{folder}/seeks
    for _ in $(seq 1000); do
        ls -d $(cat {folder}/hold || echo /none) || break
        sleep 0.05
    done >/dev/null 2>&1
esac
exec {ffmpeg} "$@"
"""


class Spy:
    def __init__(self, folder):
        self.hold, self.log = folder / "hold", folder / "seeks"
        (folder / "ffmpeg").write_text(FFMPEG.format(folder=folder, ffmpeg=shutil.which("ffmpeg")))
        (folder / "ffmpeg").chmod(0o755)

    def seeks(self):
        """The process of each, and any GPU that it was given."""
        return [line.split() for line in self.log.read_text().splitlines()]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """So long that each part but the first seeks to its start."""
    return write_clips(tmp_path_factory.mktemp("clips"), frames=1200, height=48, width=64)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spy")
    with pytest.MonkeyPatch.context() as patch:
        spy = Spy(folder)
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        with local_cluster([{"num_cpus": 1}] * 3) as cluster:
            ray.init(address=cluster.address)
            yield cluster, spy
            ray.shutdown()


@pytest.fixture
def cluster(running):
    return running[0].address


@pytest.fixture
def spy(running):
    running[1].log.write_text("")
    yield running[1]
    running[1].hold.unlink(missing_ok=True)


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@functools.cache
def on_one_machine(is_title):
    return vmaf.compare(**(TITLE if is_title else PAIRS))


def assert_as_on_one_machine(results, job):
    alone = on_one_machine(job is TITLE)
    assert list(map(bits, results)) == list(map(bits, alone))
    assert results.summary == alone.summary


@JOBS
def test_three_nodes_give_the_bits_of_one_machine(cluster, spy, job, tmp_path):
    results = vmaf.compare(**job, cluster=cluster, parts=4, checkpoint=tmp_path)
    assert len({process for process, *_ in spy.seeks()}) > 1
    assert_as_on_one_machine(results, job)
    assert not any(tmp_path.iterdir())


@JOBS
def test_a_worker_is_killed_midway(cluster, spy, job):
    spy.hold.write_text("/")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(vmaf.compare, **job, cluster=cluster, parts=4)
        wait_until(spy.seeks)
        os.kill(int(spy.seeks()[0][0]), signal.SIGKILL)
        spy.hold.unlink()
    assert_as_on_one_machine(running.result(), job)


@JOBS
def test_a_killed_driver_resumes(cluster, spy, job, tmp_path, monkeypatch):
    def kept():
        return {part: part.stat().st_mtime_ns for part in tmp_path.glob("*/[0-9]")}

    call = {**job, "cluster": cluster, "parts": 9, "checkpoint": str(tmp_path)}
    script = "import pickle, sys, vmaf; vmaf.compare(**pickle.loads(bytes.fromhex(sys.argv[1])))"
    spy.hold.write_text(f"{tmp_path}/*/[0-9]")
    with subprocess.Popen([sys.executable, "-c", script, pickle.dumps(call).hex()]) as driver:
        wait_until(kept)
        driver.kill()
    assert driver.returncode == -signal.SIGKILL
    before = kept()
    spy.hold.unlink()
    monkeypatch.setattr("vmaf._cluster._Checkpoint.clear", lambda _: None)
    assert_as_on_one_machine(vmaf.compare(**call), job)
    assert before.items() < kept().items()


def test_a_catalogue_keeps_its_summaries_and_tries_only_what_failed(cluster, spy, tmp_path):
    late = tmp_path / "late.mp4"
    job = {"pairs": [("master.y4m", [*LADDER, late])]}
    call = {**job, "cluster": cluster, "parts": 2, "per_frame": False, "checkpoint": tmp_path / "k"}
    with pytest.warns(vmaf.ScoreWarning, match="late.mp4"):
        assert [result.passed for result in vmaf.compare(**call)] == [True, True, False]
    shutil.copy("crf36.mp4", late)
    spy.log.write_text("")
    assert vmaf.compare(**call).summary == vmaf.compare(**job).summary
    assert len(spy.seeks()) == 1


def test_a_file_that_the_nodes_cannot_see_is_named(cluster):
    with open("crf28.mp4", "rb") as file:
        # Only this process has the descriptor.
        os.dup2(file.fileno(), 900)
    with pytest.raises(
        FileNotFoundError, match=r"the node .* cannot see /proc/self/fd/900; .*every"
    ):
        vmaf.compare("master.y4m", "/proc/self/fd/900", cluster=cluster)
    os.close(900)


def test_the_manuals_example_runs(cluster, tmp_path, monkeypatch):
    for name, source in [("master.y4m", "master.y4m"), ("1080p.mp4", "crf20.mp4")]:
        shutil.copy(source, tmp_path / name)
    shutil.copy("crf36.mp4", tmp_path / "720p.mp4")
    (tmp_path / "catalogue.csv").write_text("reference,distorted\nmaster.y4m,720p.mp4\n")
    monkeypatch.chdir(tmp_path)
    manual = (Path(__file__).parents[2] / "docs/ray.md").read_text()
    exec(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[0], {})
    assert "720p.mp4" in (tmp_path / "scores.csv").read_text()


def test_parts_are_sized_to_use_every_gpu_and_core():
    from vmaf._cluster import _Seats

    nodes = [{"CPU": 32, "GPU": 4}, {"CPU": 12, "GPU": 1}, {"CPU": 64}]
    assert _Seats.on_gpus(nodes) == _Seats(count=5, cores=8)
    assert _Seats.on_cpus([{"CPU": 4}] * 4) == _Seats(count=4, cores=4)
    assert _Seats.on_cpus([{"CPU": 12}, {}]) == _Seats(count=2, cores=6)
