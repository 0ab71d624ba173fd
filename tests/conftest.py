"""Runs each test for both backends: CuPy on the GPU if one works, and else on host memory."""

import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys

import hostcupy
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def _gpu_works():
    """Asks another process, since hostcupy has to be in place before CuPy is imported."""
    code = "from gputext.backends.cupy.probe import probe; raise SystemExit(not probe().works)"
    root = os.path.dirname(os.path.dirname(__file__))
    return not subprocess.run(
        [sys.executable, "-c", code], capture_output=True, cwd=root
    ).returncode


def _obstacle_to_emulation():
    if sys.platform != "linux":
        return "this is not Linux"
    if not shutil.which("g++"):
        return "g++ is not installed"
    hooked = importlib.metadata.distributions(name="cupy-cuda13x")
    if [each.version for each in hooked] != ["14.2.0"] or not importlib.util.find_spec("cucim"):
        return "cupy-cuda13x 14.2.0 and cuCIM are not both installed"
    version = subprocess.run(["g++", "-dumpversion"], capture_output=True, text=True).stdout
    return "g++ is older than 12" if int(version.split(".")[0]) < 12 else None


REAL_GPU = _gpu_works()
OBSTACLE = None if REAL_GPU else _obstacle_to_emulation()
EMULATED = not REAL_GPU and not OBSTACLE

if EMULATED:
    hostcupy.install(sanitize=True, nvrtc_archs=["75", "90"])
    from hostcupy.plugin import pytest_runtest_makereport  # noqa: F401

# Tests name the backend where it matters; the rest should not crawl through the emulation.
if not REAL_GPU:
    os.environ["GPUTEXT_BACKEND"] = "numpy"


def pytest_itemcollected(item):
    if "cupy" in getattr(item, "fixturenames", ()):
        item.extra_keyword_matches.add("cupy")  # so that `-k cupy` picks all that a GPU runs


def pytest_terminal_summary(terminalreporter):
    if OBSTACLE:
        line = f"Skipped the CuPy tests: no GPU works, and {OBSTACLE}, so none can be emulated."
    else:
        line = f"The CuPy tests ran on {'the GPU' if REAL_GPU else 'host memory: no GPU works'}."
    terminalreporter.write_line(line)


@pytest.fixture
def cupy():
    """The CuPy module, on a real or an emulated device."""
    if OBSTACLE:
        pytest.skip(f"no GPU works, and {OBSTACLE}")
    return importlib.import_module("cupy")


@pytest.fixture(params=["numpy", "cupy"])
def backend(request):
    """The name of each backend in turn."""
    if request.param == "cupy":
        request.getfixturevalue("cupy")
    return request.param


@pytest.fixture
def counting(cupy):
    """A context manager that counts launches, syncs and transfers."""
    if REAL_GPU:
        pytest.skip("only the emulation counts; run with CUDA_VISIBLE_DEVICES= to use it")
    return hostcupy.counting


@pytest.fixture
def xp(backend):
    """The array module of each backend in turn."""
    return importlib.import_module(backend)
