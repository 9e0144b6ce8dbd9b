"""Frames in memory give the command's bits, in whatever form they come."""

import os
import signal
import threading
import time
import tracemalloc

import av
import numpy as np
import pytest
from support import HDR10, bits, by_command, planes, write_hdr_model, write_y4m

import vmaf

PSNR = {"feature": "psnr"}


def pair(**format):
    return planes(**format), planes(**format, noise=6)


def scored(videos, form=lambda video: video, **options):
    return bits(vmaf.score(*map(form, videos), **options))


def nv12(video):
    y, u, v = video
    return y, np.stack([u, v], axis=-1)


def rows(video):
    """The planes one after another, as in a raw file."""
    frames, _, width = video[0].shape
    return np.concatenate([plane.reshape(frames, -1, width) for plane in video], axis=1)


class OnlyDlpack:
    def __init__(self, array, device=(1, 0)):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, lambda: device


@pytest.mark.parametrize(
    ("chroma", "format"),
    [
        ("420", {}),
        ("420", {"width": 131, "height": 97}),
        ("422p10", {"depth": 10, "shifts": (0, 1)}),
        ("444p16", {"depth": 16, "shifts": (0, 0)}),
    ],
)
def test_planes_score_as_their_files_do(tmp_path, chroma, format):
    videos = pair(**format)
    files = [write_y4m(tmp_path / f"{n}.y4m", video, chroma) for n, video in enumerate(videos)]
    expected = by_command(*files, "--feature", "psnr")
    assert scored(videos, bitdepth=format.get("depth"), **PSNR) == expected
    assert 30 < np.mean(expected["vmaf"]) < 99


LUMA_FORMS = {
    "with a channel first": lambda y: y[:, None],
    "with a channel last": lambda y: y[..., None],
    "a list": list,
    "an iterator": iter,
    "padded": lambda y: np.pad(y, 3)[3:-3, 3:-3, 3:-3],
    "backwards in memory": lambda y: np.flip(np.flip(y).copy()),
    "in Fortran's order": np.asfortranarray,
    "read-only": lambda y: np.frombuffer(y.tobytes(), y.dtype).reshape(y.shape),
    "DLPack": OnlyDlpack,
    "float16": lambda y: (y / 255).astype("f2"),
    "float32 by DLPack": lambda y: OnlyDlpack((y / 255).astype("f4")),
    "float64": lambda y: y / 255,
}


@pytest.mark.parametrize("form", LUMA_FORMS.values(), ids=LUMA_FORMS)
@pytest.mark.parametrize("threads", [0, 2])
def test_every_form_of_luma_scores_alike(form, threads):
    videos = pair()
    assert scored(videos, lambda video: form(video[0]), threads=threads) == scored(videos)


@pytest.mark.parametrize(
    ("depth", "form", "options"),
    [
        (8, list, {}),
        (8, lambda video: zip(*video, strict=True), {}),
        (8, nv12, {}),
        (8, lambda video: (video[0], nv12(video)[1].reshape(6, 48, 128)), {}),
        (8, lambda video: (video[0], nv12(video)[1][..., ::-1]), {"pixel_format": "nv21"}),
        (8, lambda video: rows(nv12(video)), {"pixel_format": "nv12"}),
        (8, rows, {"pixel_format": "yuv420p"}),
        (10, rows, {"pixel_format": "yuv420p10le"}),
        (10, lambda video: tuple(plane << 6 for plane in nv12(video)), {}),
        (10, lambda video: rows(nv12(video)) << 6, {"pixel_format": "p010"}),
        (10, lambda video: tuple(plane.astype("i2") for plane in video), {"bitdepth": 10}),
        (10, lambda video: tuple(plane / 1023 for plane in video), {"bitdepth": 10}),
    ],
)
def test_every_form_of_colour_scores_alike(depth, form, options):
    videos = pair(depth=depth)
    assert scored(videos, form, **options, **PSNR) == scored(videos, bitdepth=depth, **PSNR)


def test_rgb_scores_as_images_do(tmp_path):
    videos = [np.stack(video, axis=-1) for video in pair(frames=1, shifts=(0, 0))]
    for name, video in enumerate(videos):
        (tmp_path / f"{name}.ppm").write_bytes(b"P6 128 96 255\n" + video.tobytes())
    expected = by_command(tmp_path / "0.ppm", tmp_path / "1.ppm", "--feature", "psnr")
    for form, pixel_format in [
        (lambda video: video, None),
        (lambda video: video[0], None),
        (lambda video: video.transpose(0, 3, 1, 2) / 255, None),
        (lambda video: video[..., [2, 1, 0, 0]], "bgra"),
    ]:
        assert scored(videos, form, matrix="bt601", pixel_format=pixel_format, **PSNR) == expected


def test_rgb_becomes_luma_by_the_stated_matrix():
    rgb = np.stack(planes(shifts=(0, 0)), axis=-1)
    luma = (16 + 219 / 255 * (rgb @ [0.2126, 0.7152, 0.0722])).round().astype("u1")
    psnr = {m: vmaf.score(rgb, luma, matrix=m, **PSNR).pool("psnr_y") for m in ("bt709", "bt601")}
    assert psnr["bt709"] > 59 > 40 > psnr["bt601"]


def test_other_sizes_and_depths_are_converted_as_files_are(tmp_path):
    reference, small = planes(depth=10), tuple(plane[:, ::2, ::2] for plane in planes())
    files = write_y4m(tmp_path / "r.y4m", reference, "420p10"), write_y4m(tmp_path / "d.y4m", small)
    result = vmaf.score(reference, small, bitdepth=(10, 8), scale=(128, 96))
    assert bits(result) == by_command(*files)
    assert any("scaled from 64x48" in note for note in result.notes)


def test_ssimulacra2_reads_rgb_as_it_reads_images(tmp_path):
    videos = [np.stack(video, axis=-1) for video in pair(frames=1, shifts=(0, 0))]
    for name, video in enumerate(videos):
        (tmp_path / f"{name}.ppm").write_bytes(b"P6 128 96 255\n" + video.tobytes())
    expected = by_command(tmp_path / "0.ppm", tmp_path / "1.ppm", "--feature", "ssimulacra2")
    assert scored(videos, matrix="bt601", feature="ssimulacra2") == expected


def test_a_model_that_converts_takes_the_stated_colour(tmp_path):
    videos, model = pair(depth=10), write_hdr_model(tmp_path / "model.json")
    files = [write_y4m(tmp_path / f"{n}.y4m", video, "420p10") for n, video in enumerate(videos)]
    flags = [f"--{name}={value}" for name, value in HDR10.items()]
    expected = by_command(*files, "-m", model, *flags)
    assert scored(videos, bitdepth=10, model=model, **HDR10) == expected
    with pytest.raises(ValueError, match="color_trc_ref"):
        vmaf.score(*videos, bitdepth=10, model=model)


@pytest.mark.usefixtures("in_clips")
def test_pyav_frames_score_as_their_files_do():
    with av.open("master.y4m") as reference, av.open("crf36.mp4") as distorted:
        result = vmaf.score(reference.decode(video=0), distorted.decode(video=0), **PSNR)
    assert bits(result) == by_command("master.y4m", "crf36.mp4", "--feature", "psnr")


@pytest.mark.parametrize("name", ["nv12", "rgb24", "bgr0", "gbrp", "gray", "yuv420p10le"])
def test_pyav_frames_of_other_formats_are_read(name):
    frames = [av.VideoFrame.from_ndarray(rows(video)[0], "yuv420p") for video in pair()]
    frames = [frame.reformat(format=name) for frame in frames]
    plain = {"nv12": "yuv420p", "bgr0": "rgb24", "gbrp": "rgb24"}.get(name, name)
    arrays = [frame.to_ndarray(format=plain) for frame in frames if name != "yuv420p10le"]
    arrays = arrays or [rows(video)[0].astype("u2") << 2 for video in pair()]
    options = {"matrix": "bt709", **PSNR}
    assert scored(frames, **options) == scored(arrays, pixel_format=plain, **options)


def test_a_scorer_gives_live_scores_and_lets_go_of_each_frame():
    videos, scorer, live = pair(), vmaf.Scorer(), []
    buffers = np.empty((2, 96, 128), "u1")
    for frame in range(6):
        buffers[:] = [video[0][frame] for video in videos]
        scorer.push(*buffers)
        buffers[:] = 0
        live += scorer.completed(wait=True)
        assert [scores["frame"] for scores in live] == list(range(frame))
    assert bits(scorer.finish()) == scored(videos)
    assert [scores["vmaf"] for scores in live + scorer.completed()] == scored(videos)["vmaf"]
    with pytest.raises(vmaf.Error, match="no more frames"):
        scorer.push(*buffers)


def test_a_scorer_takes_batches_and_survives_a_refusal():
    videos, scorer = [video[0] for video in pair()], vmaf.Scorer()
    scorer.extend(*(video[:4] for video in videos))
    with pytest.raises(ValueError, match=r"expected 128x96 .* first frame, and found 64x96"):
        scorer.push(*(video[4, :, :64] for video in videos))
    with pytest.raises(ValueError, match=r"expected one frame.*\(2, 96, 128\)"):
        scorer.push(*(video[4:] for video in videos))
    scorer.extend(*(video[4:] for video in videos))
    assert bits(scorer.finish()) == scored(videos)


Y = planes()[0]


@pytest.mark.parametrize(
    ("distorted", "options", "kind", "words"),
    [
        (Y[:5], {}, ValueError, "expected 6 frames as in reference, and found 5"),
        (iter(Y[:5]), {}, ValueError, "distorted has 5 frames"),
        (Y[:, :48], {}, ValueError, "expected 128x96 as in reference, and found 128x48"),
        (Y[0, 0], {}, ValueError, r"expected \(frames, height, width\).*found \(128\)"),
        (Y[:, :0], {}, ValueError, "128x0 is outside the limits"),
        ((Y, Y[:, :9], Y[:, :9]), {}, ValueError, "chroma that is the size of luma"),
        ((Y, Y[:5], Y[:5]), {}, ValueError, "planes of as many frames"),
        (Y[:, :95], {"pixel_format": (None, "nv12")}, ValueError, r"height \* 3 / 2"),
        (np.stack([Y] * 3, -1), {}, ValueError, 'matrix="bt709"'),
        (Y, {"matrix": "srgb"}, ValueError, "bt601, bt709 or bt2020"),
        (Y, {"pixel_format": "yuyv422"}, ValueError, "such as gray"),
        (Y.astype("u2"), {}, ValueError, "expected bitdepth=10, 12 or 16"),
        (Y, {"bitdepth": 10}, ValueError, "expected uint16 at 10 bits"),
        (Y.astype("u2") << 8, {"bitdepth": (8, 10)}, ValueError, "above 1023"),
        (Y.astype("f4"), {}, ValueError, "floats must run from 0 to 1"),
        (np.full(Y.shape, np.nan, "f2"), {}, ValueError, "NaN"),
        (Y.astype("i8"), {}, TypeError, "uint8, uint16.*found int64"),
        (Y.astype(">u2"), {}, TypeError, "found >u2"),
        (OnlyDlpack(Y > 0), {}, TypeError, "found bool"),
        (OnlyDlpack(Y, (8, 0)), {}, ValueError, "host memory or on a CUDA device"),
        ("encode.mp4", {}, TypeError, "vmaf.compare takes files"),
        (Y, {"modle": "vmaf_v0.6.1"}, TypeError, "did you mean 'model'"),
        (Y, {"model": "vmaf_v9"}, ValueError, "vmaf_v9"),
    ],
)
def test_an_error_says_what_was_expected(distorted, options, kind, words):
    with pytest.raises(kind, match=words):
        vmaf.score(Y, distorted, **options)


def test_floats_that_overshoot_are_clamped():
    wide = (Y / 255 - 0.5) * 1.8 + 0.5
    assert wide.min() < 0 < 1 < wide.max()
    assert scored([Y, wide]) == scored([Y, wide.clip(0, 1)])


def test_a_batch_is_not_copied():
    video = np.broadcast_to(Y[0], (500, *Y[0].shape))
    tracemalloc.start()
    result = vmaf.score(video, video, no_prediction=True, **PSNR)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(result["psnr_y"]) == 500
    assert peak < video.size / 20


@pytest.mark.usefixtures("ctrl_c")
def test_other_threads_run_and_ctrl_c_stops_the_work():
    endless, counts = np.broadcast_to(Y[0], (10**9, *Y[0].shape)), []

    def interrupt():
        while not counts:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        vmaf.score(endless, endless, backend="cpu", progress=lambda *both: counts.append(both))
    assert 0 < counts[0][0] < counts[0][1] == 10**9
