"""A replayed function gives what it would give on NumPy itself."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import page

import gputext
from gputext.backends import compiling
from gputext.backends.compiling import compiled
from gputext.backends.numpy.machine import MAX_NUMBERS
from gputext.tables import Groups, Table, after, before, namespace, needed, numbered

WHOLE = st.one_of(st.integers(-9, 9), st.integers(-(2**61), 2**61))


@compiled
def arithmetic(table, limit):
    xp, a, b = namespace(table.a), table.a, table.b
    divisor, low = b + (b == 0), a < limit
    return [
        *(a // divisor, a % divisor, a - b, 3 - a, abs(a), xp.sign(b), ~a, a >> 3, (a & 255) ** 3),
        *(low, ~low, low + (a >= b), low * (a != b), low * a, xp.where(low, b, 7), 1 << low + 1),
        *(xp.minimum(a, limit), xp.maximum(a, b), before(a, -5), after(a, 5), limit + table.count),
    ]


@compiled
def reductions(table, limit):
    xp, small = namespace(table.a), table.b >> 8
    groups, order = Groups(table.a & 3, 5), xp.argsort(table.a, kind="stable")
    place = xp.empty_like(order)
    place[order] = xp.arange(order.size)
    runs = numbered(table.a > limit)
    return [
        *(groups.sum(small), groups.min(small), groups.max(small, 0), groups.best(small)),
        *(order, place, xp.sort(table.b), runs.of, runs.count, table[needed(table.a > limit)].b),
    ]


@pytest.mark.parametrize("function", [arithmetic, reductions])
@given(rows=st.lists(st.tuples(WHOLE, WHOLE), max_size=70), limit=WHOLE)
def test_each_operation_is_numpys(function, rows, limit):
    a, b = np.array(rows, np.int64).reshape(-1, 2).T
    found, wanted = function(Table(a=a, b=b), limit), function.__wrapped__(Table(a=a, b=b), limit)
    for one, other in zip(map(np.asarray, found), map(np.asarray, wanted), strict=True):
        assert (one.dtype, one.tolist()) == (other.dtype, other.tolist())


def test_new_columns_reach_the_table_and_strings_choose_the_steps():
    @compiled
    def mark(table, side):
        table.marked = table.a > 0 if side == "above" else table.a < 0

    table = Table(a=np.array([-1, 0, 2]))
    for side, wanted in ("above", [False, False, True]), ("below", [True, False, False]):
        mark(table, side)
        assert table.marked.tolist() == wanted


@pytest.mark.parametrize("count", [90_000, MAX_NUMBERS])
def test_columns_may_outgrow_the_memory_set_aside(count):
    spread = compiled(lambda table, count: Groups(table.a, count).size().cumsum())
    found = spread(Table(a=np.array([0, 70_000, 0])), count)
    assert np.array_equal(found, np.repeat([2, 3], [70_000, count - 70_000]))


def test_a_row_outside_its_table_is_an_error():
    with pytest.raises(IndexError):
        compiled(lambda table: table.a.take(table.a))(Table(a=np.array([0, 2])))


def test_a_branch_on_the_data_is_refused():
    with pytest.raises(TypeError, match="cannot branch"):
        compiled(lambda table: table.a if table.count else None)(Table(a=np.array([1])))


@pytest.mark.parametrize("method", ["contrast", "classic"])
@pytest.mark.parametrize("mode", ["page", "line", "char"])
def test_long_tables_give_the_same_result_without_it(method, mode, monkeypatch):
    replayed = gputext.detect(page(), method=method, mode=mode, backend="numpy")
    monkeypatch.setattr(compiling, "MAX_ROWS", -1)
    assert len(replayed.chars)
    assert replayed == gputext.detect(page(), method=method, mode=mode, backend="numpy")
