"""Every example in a docstring, the README or docs/ runs, in a folder that holds the samples."""

import doctest
import importlib
import inspect
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import gputext
from gputext import classic, metrics, plot

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "notebooks" / "samples"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("gputext/**/*.py"))
    if ">>>" in path.read_text("utf-8")
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    """Those of gputext, but for patterns with placeholders and those that need a cluster."""
    lines = re.findall(r"^ *(?:python \S+ )?gputext ([a-z]+(?: .*)?)$", code_of(page), re.M)
    return [line for line in lines if not re.search(r"\b[A-Z]{3,}\b|--scheduler", line)]


def code_of(page):
    indented = re.findall(r"^ {4}.*\n", page.read_text("utf-8"), re.M)
    return "".join([*indented, *blocks(page, "(?:sh|bash)")])


def run(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(autouse=True)
def _among_samples(tmp_path, monkeypatch):
    for folder in "notebooks/samples", "scans":
        shutil.copytree(SAMPLES, tmp_path / folder)
    with Image.open(SAMPLES / "poster.png") as poster:
        poster.save(tmp_path / "poster.jpg", quality=95)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name):
    failed, attempted = doctest.testmod(importlib.import_module(name), verbose=False)
    assert attempted
    assert not failed


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "(?:python|pycon)") or commands(page)],
    ids=lambda page: page.name,
)
def test_pages(page):
    """A page's Python blocks are one script."""
    if script := "\n".join(blocks(page, "python")):
        if "tesseract" in script and not shutil.which("tesseract"):
            pytest.skip("Tesseract is not installed")
        Path("example.py").write_text(script, "utf-8")
        run("example.py")
    session = "\n".join(blocks(page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(session, {}, page.name, None, 0)
    assert not doctest.DocTestRunner(verbose=False).run(examples).failed
    for command in commands(page):
        run("-m", "gputext", *shlex.split(command, comments=True))


def test_every_public_name_has_an_example():
    public = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (gputext, classic, metrics, plot)
        for name in module.__all__
    }
    for holder in gputext.Result, gputext.Boxes:
        methods = inspect.getmembers(holder, inspect.isfunction)
        public |= {each.__qualname__: each for name, each in methods if not name.startswith("_")}
    assert [name for name, each in public.items() if ">>>" not in (each.__doc__ or "")] == []
