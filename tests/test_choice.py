"""Which backend runs, and what is said where the GPU cannot."""

import functools
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import gputext
from gputext.backends import choice, choose
from gputext.backends.cupy import probe


class CudaError(RuntimeError):
    def __init__(self, status):
        super().__init__(f"CUDA error {status}")
        self.status = status


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def machine(count_devices=lambda: 1, label=None):
    """What importing CuPy and cuCIM gives, where None is not installed."""
    runtime = SimpleNamespace(getDeviceCount=count_devices, CUDARuntimeError=CudaError)
    cupy = SimpleNamespace(cuda=SimpleNamespace(runtime=runtime), asarray=np.asarray)
    return {"cupy": cupy, "cucim.skimage.measure": label and SimpleNamespace(label=label)}


CAUSES = {
    "CuPy is not installed.*cuda13": {"cupy": None},
    "no NVIDIA driver.*install": machine(raising(CudaError(35))),
    "no CUDA device.*CUDA_VISIBLE_DEVICES": machine(raising(CudaError(100))),
    "no CUDA device": machine(lambda: 0),
    "forked.*spawn": machine(raising(CudaError(3))),
    "cuCIM does not load.*cuda13": machine(),
    "kernel does not run.*no nvrtc": machine(label=raising(OSError("no nvrtc\nat all"))),
}


@pytest.fixture
def undecided(monkeypatch):
    """As in a new process. Calling it replaces modules."""
    monkeypatch.delenv("GPUTEXT_BACKEND", raising=False)
    monkeypatch.setattr(probe, "_started_in", None)
    for name in ("_gpu", "_warn_of_idle_gpu"):
        monkeypatch.setattr(choice, name, functools.cache(getattr(choice, name).__wrapped__))
    return lambda modules: [monkeypatch.setitem(sys.modules, *item) for item in modules.items()]


@pytest.mark.parametrize("cause", CAUSES)
def test_without_a_gpu_auto_is_numpy_and_cupy_is_refused(undecided, cause):
    undecided(CAUSES[cause])
    assert choose().name == gputext.backend_info().name == "numpy"
    with pytest.raises(gputext.BackendUnavailable, match=cause) as raised:
        choose("cupy")
    assert gputext.backend_info().reason in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_gpu_that_cannot_be_used_is_mentioned_once(undecided, caplog):
    undecided(machine())
    choose()
    choose()
    (record,) = caplog.records
    assert "There is a GPU" in record.message
    assert "cuCIM" in record.message


def test_a_gpu_that_works_is_chosen(cupy, undecided):
    assert choose().name == gputext.backend_info().name == "cupy"


def test_the_environment_decides_for_auto_only(undecided, monkeypatch):
    undecided({"cupy": None})
    monkeypatch.setenv("GPUTEXT_BACKEND", "numpy")
    assert gputext.backend_info() == ("numpy", "GPUTEXT_BACKEND is numpy")
    for name in ("cupy", "opencl"):
        monkeypatch.setenv("GPUTEXT_BACKEND", name)
        assert choose("numpy").name == "numpy"
        with pytest.raises(gputext.BackendUnavailable, match=name):
            choose()


def test_importing_loads_neither_cupy_nor_numba():
    code = "import gputext, sys; print(sorted({'cupy', 'cucim', 'numba'} & set(sys.modules)))"
    root = os.path.dirname(os.path.dirname(__file__))
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=root) == "[]\n"
