"""Arrays on a GPU are scored there, in order with their producer, with the CPU's bits."""

import os

import numpy as np
import pytest
from support import HDR10, bits, planes, write_hdr_model

import vmaf

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
CPU = {"backend": "cpu", "feature": "psnr"}
VIDEOS = planes(frames=40), planes(frames=40, noise=6)
LUMA = [video[0] for video in VIDEOS]


def library(name):
    if os.environ.get("VMAF_REQUIRE_GPU"):
        return __import__(name)
    if not os.path.exists("/dev/nvidiactl"):
        pytest.skip("there is no GPU")
    return pytest.importorskip(name)


@pytest.fixture
def torch():
    return library("torch")


@pytest.fixture(params=["torch", "cupy", "jax"])
def upload(request):
    module = library(request.param)
    if request.param == "torch":
        return lambda array: module.from_numpy(array).cuda()
    return module.asarray if request.param == "cupy" else module.device_put


FORMS = {
    "luma": (lambda y, u, v: (y,), {}),
    "planes": (lambda y, u, v: (y, u, v), {}),
    "nv12": (lambda y, u, v: (y, np.stack([u, v], -1)), {}),
    "p010": (lambda y, u, v: (y * np.uint16(257), np.stack([u, v], -1) * np.uint16(257)), {}),
    "deep": (lambda *yuv: tuple(plane * np.uint16(4) for plane in yuv), {"bitdepth": 10}),
    "rgb": (lambda y, u, v: (np.stack([y, 255 - y, y // 2], -1),), {"matrix": "bt709"}),
    "half": (lambda y, u, v: ((y / 230 - 0.1).astype("f2"),), {}),
    "float": (lambda y, u, v: ((y / 200 - 0.2).astype("f4"),), {"bitdepth": 16}),
}


@pytest.mark.parametrize(("form", "options"), FORMS.values(), ids=FORMS)
def test_each_form_gives_the_bits_of_the_cpu(upload, form, options):
    videos = [form(*video) for video in VIDEOS]
    on_gpu = [tuple(map(upload, video)) for video in videos]
    result = vmaf.score(*on_gpu, feature="psnr", **options)
    assert result.backend.startswith("CUDA")
    assert bits(result) == bits(vmaf.score(*videos, **options, **CPU))


def test_metrics_of_colour_give_the_bits_of_the_cpu(upload, tmp_path):
    hdr = {"model": write_hdr_model(tmp_path / "model.json"), **HDR10}
    for form, options in [("p010", hdr), ("rgb", {"matrix": "bt709", "feature": "ssimulacra2"})]:
        videos = [FORMS[form][0](*video) for video in VIDEOS]
        result = vmaf.score(*(tuple(map(upload, video)) for video in videos), **options)
        assert bits(result) == bits(vmaf.score(*videos, **options, backend="cpu"))


@pytest.mark.parametrize("kind", ["bfloat16", "float64"])
def test_views_and_tensors_in_a_graph_are_read(torch, kind):
    on_host = [(torch.from_numpy(luma) / 255).to(getattr(torch, kind)) for luma in LUMA]
    on_gpu = [video.cuda().requires_grad_() for video in on_host]
    views = [[video[::2, 1:, 3:].mT for video in videos] for videos in (on_gpu, on_host)]
    assert bits(vmaf.score(*views[0], feature="psnr")) == bits(vmaf.score(*views[1], **CPU))


def test_pinned_tensors_are_in_host_memory(torch):
    pinned = [torch.from_numpy(luma).pin_memory() for luma in LUMA]
    assert bits(vmaf.score(*pinned, **CPU)) == bits(vmaf.score(*LUMA, **CPU))


@pytest.mark.parametrize("by_method", [False, True])
def test_scoring_follows_a_busy_stream_and_precedes_its_reuse(torch, by_method):
    class ByMethod:
        """Hides the C interface that newer tensors offer."""

        def __init__(self, tensor):
            self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__

    sources, scorer = torch.from_numpy(np.stack(LUMA, 1)).cuda(), vmaf.Scorer(feature="psnr")
    buffers = torch.zeros_like(sources[0])
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for frames in sources:
            torch.cuda._sleep(10**7)
            buffers.copy_(frames)
            scorer.push(*(map(ByMethod, buffers) if by_method else buffers))
            buffers.zero_()
    assert bits(scorer.finish()) == bits(vmaf.score(*LUMA, **CPU))


def test_scoring_follows_a_stream_of_cupy():
    cupy = library("cupy")
    wait = "long long start = clock64(); while (clock64() - start < 400000000);"
    sleep = cupy.RawKernel(f'extern "C" __global__ void sleep() {{ {wait} }}', "sleep")
    sources = cupy.asarray(np.stack(LUMA))[:, ::-1]
    videos = cupy.zeros_like(sources)
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True):
        sleep((1,), (1,), ())
        videos[:] = sources
        result = vmaf.score(*videos[:, ::-1], feature="psnr")
    assert bits(result) == bits(vmaf.score(*LUMA, **CPU))


def test_an_error_says_what_was_expected(upload):
    on_gpu = upload(LUMA[0])
    with pytest.raises(ValueError, match="all in host memory or all on one GPU"):
        vmaf.score(on_gpu, LUMA[1])
    with pytest.raises(ValueError, match="needs them in host memory"):
        vmaf.score(on_gpu, on_gpu, backend="cpu")
    with pytest.raises(ValueError, match="floats must run from 0 to 1"):
        vmaf.score(on_gpu, upload(LUMA[1].astype("f4")))
