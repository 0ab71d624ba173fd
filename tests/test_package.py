"""The package as others install it: complete, and working outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from small_images import lettering

ROOT = Path(__file__).parents[1]
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix() for path in paths if "__pycache__" not in path.parts}


@pytest.fixture
def source(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "gputext", source / "gputext", ignore=shutil.ignore_patterns("__py*"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    return source


def install(what, source):
    site = source.parent / "site"
    run(sys.executable, "-m", "pip", "install", *OFFLINE, "--target", site, what)
    installed = files_in(site / "gputext")
    assert installed == files_in(source / "gputext")
    assert {
        "py.typed",
        "__init__.pyi",
        "backends/cupy/canvas.cuh",
        "backends/cupy/regions.cu",
    } <= installed
    assert "methods/contrast/model.npz" in installed
    return site


def in_site(site, *arguments):
    cache = site.parent / "cache"
    env = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(cache)}
    env.pop("NUMBA_CACHE_DIR", None)
    return run(sys.executable, *arguments, cwd=site.parent, env=env)


def test_a_wheel_compiles_once_even_where_it_cannot_write(source, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, source)
    site = install(next(tmp_path.glob("*.whl")), source)
    # A file in the folder's place stops even root from writing there.
    shutil.rmtree(site / "gputext/backends/numpy/__pycache__", ignore_errors=True)
    (site / "gputext/backends/numpy/__pycache__").touch()
    Image.fromarray(lettering()).save(tmp_path / "a.png")
    command = "-c", "from gputext.cli import main; main()", "detect", "a.png", "--method", "classic"
    first, second = (in_site(site, *command, "--backend", "numpy", "-o", out) for out in "12")
    assert first.stderr.count("Compiling") == 1
    assert "Compiling" not in second.stderr
    assert Image.open(tmp_path / "2" / "a.png.mask.png").getbbox()


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_git_url_installs(source):
    git = "git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "-m", "Test")
    site = install(f"git+{source.as_uri()}", source)
    code = "import gputext as g; print(g.__file__, g.classic.prepare(g.classic.np.eye(3)).shape)"
    assert in_site(site, "-c", code).stdout == f"{site / 'gputext' / '__init__.py'} (6, 6)\n"
