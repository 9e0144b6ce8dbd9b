"""`compare` does what the command does, and its results are at home in Python."""

import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import COMMAND, bits, by_command, encode, planes

import vmaf
from vmaf import _options, _vmaf

pytestmark = pytest.mark.usefixtures("in_clips")
LADDER = [f"crf{crf}.mp4" for crf in (20, 28, 36, 44)]


def test_every_flag_has_a_keyword():
    arguments = {"reference", "distorted", "ladder", "pairs", "merge", "quiet"}
    listings = {"list_models", "list_features", "version", "completions", "manual", "help"}
    assert set(_vmaf.flags()) - arguments - listings == _options.CompareOptions.__optional_keys__
    assert "vmaf_v0.6.1" in vmaf.models()
    assert "cambi" in vmaf.features()


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ""),
        ({"model": ["vmaf_v0.6.1", "vmaf_v0.6.1neg"]}, "-m vmaf_v0.6.1 -m vmaf_v0.6.1neg"),
        ({"no_prediction": True, "feature": "psnr", "threads": 0}, "-n --feature psnr"),
        ({"scale": (160, 120), "subsample": 7}, "--scale 160x120 --subsample 7"),
        ({"frame_range": range(30, 50)}, "--frame_range 30:50"),
        ({"frame_range": (100, None), "align": None}, "--frame_range 100:"),
    ],
)
def test_scores_are_the_commands(options, flags):
    result = vmaf.compare(Path("master.y4m"), "crf36.mp4", **options)
    assert bits(result) == by_command("master.y4m", "crf36.mp4", *flags.split())


def test_ladders_have_the_commands_summary_and_files(tmp_path):
    other = [
        encode("master.y4m", tmp_path / f"{qp}.mp4", "-qp", qp) for qp in ("24", "32", "40", "48")
    ]
    words = ["-r", "master.y4m", "--ladder", "crf", *LADDER, "--ladder", "qp", *other]
    run = subprocess.run([*COMMAND, *words, "--fail_under=90", "--summary=-"], capture_output=True)
    outputs = {"output": tmp_path / "log.csv", "summary": tmp_path / "summary.json"}
    results = vmaf.compare("master.y4m", {"crf": LADDER, "qp": other}, fail_under=90, **outputs)
    assert results.summary == json.loads(run.stdout) == json.loads(outputs["summary"].read_text())
    assert (run.returncode, results.passed, results[0].passed) == (3, False, True)
    assert results.bd_rate[0]["percent"] is not None
    results[2].save_log(tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "log.crf36.csv").read_text()
    table = results.to_pandas()
    assert table["vmaf_mean"].tolist() == [result.mean for result in results]
    assert table["bitrate_kbps"][:4].is_monotonic_decreasing


def test_a_result_pools_pickles_and_shows_itself(tmp_path):
    name = shutil.copy("crf36.mp4", tmp_path / "<b>.mp4")
    result = vmaf.compare("master.y4m", name, subsample=2, frame_skip_ref=0)
    scores = result["vmaf"]
    assert (scores.dtype, result.frames.tolist()) == (np.float64, list(range(0, 120, 2)))
    assert result.reference_frames.tolist() == result.frames.tolist()
    assert result.mean == result.pool() == pytest.approx(scores.mean())
    assert result.pool("vmaf_v0.6.1", "p5") == pytest.approx(np.percentile(scores, 5))
    assert result.to_pandas().loc[118, "vmaf"] == scores[-1]
    copy = pickle.loads(pickle.dumps(result))
    assert (bits(copy), copy.summary, str(copy)) == (bits(result), result.summary, str(result))
    page = result._repr_html_()
    assert f"{result.mean:.6f}" in page
    assert "image/svg+xml" in page
    assert "<b>" not in page
    with pytest.raises(KeyError, match=r"only for .*vmaf"):
        result["psnr_y"]
    with pytest.raises(ValueError, match="harmonic"):
        result.pool("vmaf", "average")


def test_a_bad_pair_of_a_list_does_not_stop_the_others(tmp_path):
    rows = [("master.y4m", LADDER[:2]), {"reference": "master.y4m", "distorted": "no.mp4", "n": 3}]
    with pytest.warns(vmaf.ScoreWarning, match="no.mp4"):
        results = vmaf.compare(pairs=rows)
    assert list(map(bits, results[:2])) == list(map(bits, vmaf.compare("master.y4m", LADDER[:2])))
    assert (results.passed, results[2].summary["tags"]) == (False, {"n": "3"})
    with pytest.raises(vmaf.Error, match="No such file"):
        results[2]["vmaf"]

    sheet = tmp_path / "pairs.csv"
    sheet.write_text("reference,distorted\nmaster.y4m,crf28.mp4\n")
    (pooled,) = pickle.loads(pickle.dumps(vmaf.compare(pairs=sheet, per_frame=False)))
    assert (pooled.mean, list(pooled)) == (results[1].mean, [])


def test_parts_merge(tmp_path):
    for frames, name in [(":50", "a.part"), ("50:", "b.part")]:
        vmaf.compare("master.y4m", "crf36.mp4", frame_range=frames, part=tmp_path / name)
    (merged,) = vmaf.merge(tmp_path.iterdir())
    assert bits(merged) == bits(vmaf.compare("master.y4m", "crf36.mp4"))


def test_a_doubtful_score_comes_with_a_warning(tmp_path):
    short = encode("master.y4m", tmp_path / "short.mp4", "-frames", "60")
    with pytest.warns(vmaf.ScoreWarning, match="has 60 frames") as caught:
        vmaf.compare("master.y4m", short)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("encodes", "options", "kind", "words"),
    [
        ("no.mp4", {}, FileNotFoundError, "no.mp4"),
        ([], {}, ValueError, "at least one encode"),
        (planes()[0], {}, TypeError, "vmaf.score takes frames"),
        ("crf20.mp4", {"backend": "tpu"}, ValueError, "auto, cpu or cuda"),
        ("crf20.mp4", {"output": "master.y4m", "xml": True}, ValueError, "one of the inputs"),
        ("crf20.mp4", {"features": "psnr"}, TypeError, "did you mean 'feature'"),
        ("crf20.mp4", {"parts": 2}, TypeError, "need a cluster"),
    ],
)
def test_an_error_names_its_cause(encodes, options, kind, words):
    with pytest.raises(kind, match=words):
        vmaf.compare("master.y4m", encodes, **options)


@pytest.mark.usefixtures("ctrl_c")
def test_progress_is_shown_and_ctrl_c_stops_the_work(capsys):
    vmaf.compare("master.y4m", LADDER, progress=True)
    assert "/480" in capsys.readouterr().err
    endless = {"width": 64, "height": 64, "pixel_format": 420, "bitdepth": 8, "backend": "cpu"}
    with pytest.raises(KeyboardInterrupt):
        vmaf.compare(
            "/dev/zero",
            "/dev/zero",
            progress=lambda *_: os.kill(os.getpid(), signal.SIGINT),
            **endless,
        )


def test_with_no_cluster_nothing_needs_ray():
    script = "import sys, vmaf; vmaf.compare('master.y4m', 'crf20.mp4'); print(*sys.modules)"
    assert "ray" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    for name, source in [("master.y4m", "master.y4m"), ("encode.mp4", "crf28.mp4")]:
        shutil.copy(source, tmp_path / name)
    for codec, preset in [("fast", "ultrafast"), ("slow", "slow")]:
        for crf in ("24", "30", "36", "42"):
            encode("master.y4m", tmp_path / f"{codec}{crf}.mp4", "-preset", preset, "-crf", crf)
    monkeypatch.chdir(tmp_path)
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
    examples, names = re.findall(r"```python\n(.*?)```", manual, re.DOTALL), {}
    assert len(examples) >= 4
    for example in examples:
        exec(example, names)
