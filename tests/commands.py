"""Running the command line, and reading what it left."""

import contextlib
import io
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import fsspec
import pandas as pd
import pytest

import gputext
from gputext import cli


class Output(NamedTuple):
    out: str
    err: str


def run(line, status=0):
    """In this process. A `status` of None allows any."""
    with (
        mock.patch.object(sys, "argv", ["gputext", *line.split(" ")]),
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as exit,
    ):
        cli.main()
    output = Output(out.getvalue(), err.getvalue())
    assert status in (None, exit.value.code or 0), output
    return output


def tree(folder="out"):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in files}


def counts(output):
    """Done, skipped and failed."""
    return [int(word) for word in output.out.split()[:6:2]]


def table(name="images", out="out"):
    system, path = fsspec.url_to_fs(f"{out}/{name}.parquet")
    system.invalidate_cache()
    return pd.read_parquet(path, filesystem=system)


def check_tables(sources, out="out", **options):
    """The tables hold the results of these sources, each once, and nothing else."""
    wanted = gputext.to_dataframes(gputext.detect_many(sources, keep=(), **options))
    for name, frame in wanted._asdict().items():
        assert rows(table(name, out)[frame.columns].astype(frame.dtypes)) == rows(frame)


def rows(frame):
    return sorted(frame.to_json(orient="records", lines=True, double_precision=2).splitlines())
