"""Any order of changes, runs and kills leaves an output folder as a plain model says."""

import contextlib
import functools
import itertools
import json
import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from commands import run, table
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from pictures import document, encoded, page
from shards import write_tar

import gputext
from gputext.formats import pieces

NAMES = ["s/a.png", "s/b.tif", "s/sub/c.png", "s/sub/d.tar", "t/e.png", "t/f.tar"]
# What each PATH takes in. A folder's search leaves out archives.
PATHS = {
    "s": NAMES[:3],
    "s/sub": NAMES[2:3],
    "./t/*": NAMES[4:],
    "s/**/*": NAMES[:4],
    "t/../s/sub/*.tar": NAMES[3:4],
    "*/**/*.png": ["s/a.png", "s/sub/c.png", "t/e.png"],
}
OPTIONS = ["--tables-only", "--tables", "--coco", "--ink", "--workers 1"]


class Killed(BaseException):
    pass


@functools.cache
def picture(width):
    """Its width tells which it is."""
    return np.pad(page("Hi", (48, 40), 20), [(0, 0), (0, width - 48)], constant_values=255)


@contextlib.contextmanager
def killed_after(steps):
    """From some change to the disk onwards, none succeeds, as if the process were gone."""
    left = itertools.count(steps, -1)

    def mortal(change):
        def step(*arguments, **options):
            if next(left) <= 0:
                raise Killed
            return change(*arguments, **options)

        return step

    with (
        contextlib.suppress(Killed),
        mock.patch.multiple(os, replace=mortal(os.replace), remove=mortal(os.remove)),
    ):
        yield


class Runs(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = contextlib.ExitStack()
        self.stack.enter_context(
            contextlib.chdir(self.stack.enter_context(tempfile.TemporaryDirectory()))
        )
        self.widths = itertools.count(50)
        self.serials = itertools.count()
        self.inputs = {}  # by name: which file it is, and its images' widths (None if broken)
        self.held = {}  # by name: the same as OUT should hold it, and the mode it was done in
        self.with_files = set()
        self.tables = self.coco = False

    def teardown(self):
        self.stack.close()

    @initialize(rows=st.sampled_from([1, 250, 10**6]))
    def start(self, rows):
        self.stack.enter_context(mock.patch.object(pieces, "_PIECE_ROWS", rows))
        for name in NAMES:
            self.write(name, 2)

    @rule(name=st.sampled_from(NAMES), count=st.integers(0, 3))
    def write(self, name, count):
        """Add or change an input. With a count of 0 it is broken."""
        widths = [next(self.widths) for _ in range(min(count, 1) if ".png" in name else count)]
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if not widths:
            Path(name).write_bytes(b"")
        elif name.endswith(".tar"):
            write_tar(name, [(f"{at}.png", encoded(picture(w))) for at, w in enumerate(widths)])
        else:
            Path(name).write_bytes(document(map(picture, widths)))
        self.inputs[name] = next(self.serials), widths

    @rule(name=st.sampled_from(NAMES))
    def delete(self, name):
        if self.inputs.pop(name, None):
            os.remove(name)

    @rule(name=st.sampled_from(NAMES), new=st.sampled_from(NAMES))
    def move(self, name, new):
        if name in self.inputs and name != new and name[-3:] == new[-3:]:
            os.replace(name, new)
            self.inputs[new] = self.inputs.pop(name)

    @rule(
        path=st.sampled_from(list(PATHS)),
        option=st.sampled_from(OPTIONS),
        mode=st.sampled_from(["page", "page", "line"]),
        kills=st.lists(st.integers(0, 25), max_size=2),
    )
    def detect(self, path, option, mode, kills):
        line = f"detect {path} -o out {option} --mode {mode} --overwrite"
        for steps in kills:
            with killed_after(steps):
                run(line, None)
        named = [name for name in PATHS[path] if name in self.inputs]
        status = 0 if named and all(self.inputs[name][1] for name in named) else 1
        run(line, status)
        self.tables |= "tables" in option
        self.coco |= "coco" in option
        self.expect(named, mode, option != "--tables-only")
        self.check()
        assert run(line, status).out.startswith("0 done")

    def expect(self, named, mode, files):
        moved = {self.inputs[name][0] for name in named}
        for name, (serial, *_) in list(self.held.items()):
            if serial in moved and name not in self.inputs:
                del self.held[name]
                self.with_files.discard(name)
        for name in named:
            now = (*self.inputs[name], mode, os.stat(name).st_ctime_ns)
            if files:
                self.with_files.add(name)
            elif self.held.get(name) != now:
                self.with_files.discard(name)
            self.held[name] = now

    def check(self):
        wanted = sorted((name, w) for name, (_, widths, *_) in self.held.items() for w in widths)
        records = [json.loads(path.read_text()) for path in Path("out").rglob("*.*.json")]
        assert sorted(
            (os.path.relpath(each["input"]["path"]), each["width"], each["settings"]["mode"])
            for each in records
        ) == [(name, w, self.held[name][2]) for name, w in wanted if name in self.with_files]
        assert len(list(Path("out").rglob("*.mask.png"))) == len(records)
        assert (Path("out/images.parquet").exists(), Path("out/coco.json").exists()) == (
            self.tables,
            self.coco,
        )
        if self.tables:
            images, boxes = table(), table("boxes")
            sound = images[images.error.isna()]
            assert sorted(zip(map(os.path.relpath, sound.path), sound.width, strict=True)) == wanted
            assert len(boxes) == sum(count_boxes(w, self.held[name][2]) for name, w in wanted)
            failed = list(map(os.path.relpath, images[images.error.notna()].path))
            assert len(failed) == len(set(failed))
            assert not any(self.held[name][1] for name in failed)
        if self.coco:
            listed = json.loads(Path("out/coco.json").read_text())["images"]
            assert sorted(each["width"] for each in listed) == sorted(w for _, w in wanted)


@functools.cache
def count_boxes(width, mode):
    return len(gputext.to_dataframes([gputext.detect(picture(width), mode=mode)]).boxes)


TestRuns = Runs.TestCase
TestRuns.settings = settings(max_examples=15, stateful_step_count=20)
