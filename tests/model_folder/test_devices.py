"""The choice of a device, with a stand-in for the GPU build of ONNX Runtime."""

import onnxruntime
import pytest

import leafgauge
from leafgauge.model_folder import runtime

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


@pytest.fixture
def build(monkeypatch):
    """Sets the build's CUDA version, and gives the list of preloads and sessions as they happen."""
    events, real_session = [], onnxruntime.InferenceSession

    def session(path, options, providers, **_):
        events.append([each if isinstance(each, str) else each[0] for each in providers])
        return real_session(path, options, providers=[CPU])

    def install(cuda_version):
        monkeypatch.setattr(onnxruntime, "cuda_version", cuda_version)
        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
        monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: events.append("preload"))
        monkeypatch.setattr(onnxruntime, "InferenceSession", session)
        return events

    runtime._load_cuda.cache_clear()
    yield install
    runtime._load_cuda.cache_clear()


@pytest.mark.parametrize(
    ("cuda_version", "device", "expected"),
    [
        ("13.0", None, ["preload", [CUDA, CPU], [CUDA, CPU]]),
        ("13.0", "cpu", [[CPU], [CPU]]),
        ("", None, [[CPU], [CPU]]),
    ],
)
def test_cuda_is_loaded_once_and_only_for_a_gpu(build, colour_model, cuda_version, device, expected):
    events = build(cuda_version)
    for _ in range(2):
        runtime.OnnxRunner(colour_model / "model.onnx", "maps", 1, device)
    assert events == expected


@pytest.mark.parametrize(("cuda_version", "words"), [("", "gpu extra"), ("13.0", "could not start")])
def test_a_gpu_that_was_asked_for_is_never_replaced_silently(build, colour_model, cuda_version, words):
    build(cuda_version)
    with pytest.raises(leafgauge.LeafgaugeError, match=words):
        leafgauge.load_model(colour_model, device="cuda")
