"""Which backend runs, and what is said where the GPU cannot."""

import functools
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import gputext
from gputext.backends import choice, choose
from gputext.backends.cupy import compiling, probe


class CudaError(RuntimeError):
    def __init__(self, status):
        super().__init__(f"CUDA error {status}")
        self.status = status


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def machine(count_devices=lambda: 1, capability=(8, 0), cucim=True):
    """What importing CuPy and cuCIM gives, where None is not installed. No kernel runs on it."""
    runtime = SimpleNamespace(
        getDeviceCount=count_devices,
        getDevice=lambda: 0,
        getDeviceProperties=lambda _: {
            "name": b"Card",
            "major": capability[0],
            "minor": capability[1],
        },
        CUDARuntimeError=CudaError,
    )
    return {
        "cupy": SimpleNamespace(cuda=SimpleNamespace(runtime=runtime)),
        "cucim.skimage.measure": SimpleNamespace() if cucim else None,
    }


CAUSES = {
    "CuPy is not installed.*cuda13": {"cupy": None},
    "no NVIDIA driver.*install": machine(raising(CudaError(35))),
    "no CUDA device.*CUDA_VISIBLE_DEVICES": machine(raising(CudaError(100))),
    "no CUDA device": machine(lambda: 0),
    "forked.*spawn": machine(raising(CudaError(3))),
    "cuCIM does not load.*cuda13": machine(cucim=False),
    "compute capability 6.1, and gputext needs 7.0": machine(capability=(6, 1)),
    "kernel does not run.*no nvrtc.*free memory": machine(),
    "kernel does not run.*CUDA 13 has dropped Card.*cuda12": machine(capability=(7, 0)),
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
def test_without_a_gpu_auto_is_numpy_and_cupy_is_refused(undecided, cause, monkeypatch):
    monkeypatch.setattr(probe, "_try_kernels", raising(OSError("no nvrtc\nat all")))
    undecided(CAUSES[cause])
    assert choose().name == gputext.backend_info().name == "numpy"
    with pytest.raises(gputext.BackendUnavailable, match=cause) as raised:
        choose("cupy")
    assert gputext.backend_info().reason in str(raised.value)
    assert "\n" not in str(raised.value)


def test_a_gpu_that_cannot_be_used_is_mentioned_once(undecided, caplog):
    undecided(machine(cucim=False))
    choose()
    choose()
    (record,) = caplog.records
    assert "There is a GPU" in record.message
    assert "cuCIM" in record.message


def test_a_gpu_that_works_is_chosen(cupy, undecided):
    assert choose().name == gputext.backend_info().name == "cupy"


@pytest.mark.parametrize("broken", ["launch.compiled", "steps._kernel"])
def test_the_probe_runs_our_own_kernels_and_a_step(cupy, undecided, monkeypatch, broken):
    monkeypatch.setattr(f"gputext.backends.cupy.{broken}", raising(OSError("no such instruction")))
    assert choose().name == "numpy"
    assert "no such instruction" in gputext.backend_info().reason


def test_compiling_is_announced_once_and_loading_never(cupy, tmp_path, monkeypatch, caplog):
    from gputext.backends.cupy import launch

    def load(name):
        if name != "cached":
            (tmp_path / name).touch()

    monkeypatch.setenv("CUPY_CACHE_DIR", str(tmp_path))
    os.utime(tmp_path, (0, 0))
    monkeypatch.setattr(compiling, "_announce", functools.cache(compiling._announce.__wrapped__))
    monkeypatch.setattr(launch, "_module", lambda _: SimpleNamespace(get_function=load))
    said = []
    for name in ("cached", "new", "another"):
        launch.compiled.__wrapped__("", name)
        said.append(caplog.text.count("Compiling gputext for this GPU"))
    assert said == [0, 1, 1]


@pytest.mark.parametrize(
    ("driver", "capabilities", "wanted"),
    [
        ("13.0", "9.0", ["cuda13"]),
        ("13.0", "7.5\n6.1", ["cuda13"]),
        ("13.0", "7.0\n8.0", ["cuda12"]),
        ("12.4", "12.0", ["cuda12"]),
        ("13.0", "6.1", []),
        ("11.8", "8.0", []),
    ],
)
def test_the_installer_picks_the_extra_for_the_gpu(monkeypatch, driver, capabilities, wanted):
    def nvidia_smi(command, **_):
        said = f"compute_cap\n{capabilities}\n" if command[1:] else f"| CUDA Version: {driver} |"
        return SimpleNamespace(stdout=said)

    env = runpy.run_path(Path(__file__).parents[1] / ".ci" / "env.py")
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(subprocess, "run", nvidia_smi)
    assert env["cuda_extras"]() == wanted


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
