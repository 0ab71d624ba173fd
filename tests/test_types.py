"""mypy sees which columns a table has."""

import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
WIRING = """
    from gputext.backends.protocol import Backend
    from gputext.layout.bands import Band
    from gputext.layout.search import Spot
    from gputext.tables import Int, Ints, Table, add_to

    def step(at: Int, rows: Ints, bands: Table[Band], spots: Table[Spot]) -> None:
        band = bands[rows[at]]
        spots[at, Spot.x] = band[Band.x]
        spots[at, Band.x] = 0  # wrong
        spots[at, Spot.x] = band[Spot.x]  # wrong
        add_to(band, Spot.x, 1)  # wrong

    def stage(backend: Backend, rows: Ints) -> None:
        bands, spots = backend.table(1, Band), backend.table(1, Spot)
        backend.run(step, 1, rows, bands, spots)
        backend.run(step, 1, rows, spots, bands)  # wrong
        backend.run(step, 1, rows, bands)  # wrong
"""


def test_swapped_tables_and_foreign_columns_are_rejected(monkeypatch, tmp_path):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(ROOT)  # for the project's settings, and its cache
    code = textwrap.dedent(WIRING)
    (tmp_path / "wiring.py").write_text(code)
    report, _, _ = api.run([str(tmp_path / "wiring.py")])
    rejected = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    wrong = {at for at, line in enumerate(code.splitlines(), 1) if line.endswith("# wrong")}
    assert rejected == wrong, report
