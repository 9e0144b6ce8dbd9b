"""Generated clips, and the command as the judge of their scores."""

import json
import subprocess
import sys

import numpy as np

COMMAND = [sys.executable, "-m", "vmaf"]
HDR10 = {
    "color_range_ref": "limited",
    "color_primaries_ref": "bt2020",
    "color_trc_ref": "pq",
    "color_matrix_ref": "bt2020nc",
}


def planes(frames=6, height=96, width=128, depth=8, shifts=(1, 1), noise=0):
    """A texture that pans, as Y, U and V. The noise is in 8-bit levels."""
    random, peak = np.random.default_rng(1), (1 << depth) - 1
    made = []
    for down, across in [(0, 0), shifts, shifts]:
        rows, columns = -(-height >> down), -(-width >> across)
        coarse = random.uniform(0.15, 0.85, (rows // 6 + 1, columns // 6 + frames))
        scene = np.kron(coarse, np.ones((6, 6)))[:rows]
        scene += random.normal(0, 0.02, scene.shape)
        video = np.stack([scene[:, 2 * at : 2 * at + columns] for at in range(frames)])
        video += np.random.default_rng(2).normal(0, noise / 255, video.shape)
        made.append((video.clip(0, 1) * peak).round().astype("u1" if depth == 8 else "u2"))
    return tuple(made)


def write_y4m(path, video, chroma="420"):
    _, height, width = video[0].shape
    with open(path, "wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F25:1 C{chroma}\n".encode())
        for frame in zip(*video, strict=True):
            file.write(b"FRAME\n" + b"".join(plane.tobytes() for plane in frame))
    return path


def write_hdr_model(path):
    """One that converts its pictures as Netflix's HDR models do."""
    colour = {"range": "limited", "primaries": "bt2020", "trc": "smpte2084", "matrix": "ictcp"}
    model = {
        "conversion_target": {"colorspace": colour, "pixel_format": "420", "bit_depth": 16},
        "norm_type": "none",
        "feature_names": ["psnr_y", "psnr_cb"],
        "model": "svm_type nu_svr\nkernel_type linear\ntotal_sv 1\nrho 0\nSV\n1 1:1 2:1\n",
    }
    path.write_text(json.dumps({"model_dict": model}))
    return path


def encode(source, path, *flags):
    coding = ["-c:v", "libx264", "-preset", "ultrafast", "-g", "20", *flags]
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *coding, path], check=True)
    return path


def write_clips(folder, **size):
    """Fills a folder with master.y4m, and H.264 encodes of it from crf20.mp4 to crf44.mp4."""
    master = write_y4m(folder / "master.y4m", planes(**size))
    for crf in (20, 28, 36, 44):
        encode(master, folder / f"crf{crf}.mp4", "-crf", str(crf))
    return folder


def by_command(reference, distorted, *flags):
    """Each metric's scores, in full."""
    words = ["-r", reference, "-d", distorted, "-q", "--json", "--precision", "-o", "-", *flags]
    log = json.loads(subprocess.run(COMMAND + words, check=True, stdout=subprocess.PIPE).stdout)
    frames = [frame["metrics"] for frame in log["frames"]]
    return {name: [frame[name] for frame in frames] for name in frames[0]}


def bits(result):
    return {name: result[name].tolist() for name in result}
