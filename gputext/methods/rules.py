"""Rules as data, so that the one statement of a rule both judges and explains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gputext.tables import Array, on_host


class Rule(NamedTuple):
    """A row passes where `passed` is true. `value` and `limit` say by how much it did not."""

    name: str
    passed: Array
    value: Array | int = 0
    limit: Array | int = 0


def at_least(name: str, value: Array, limit: Array | int) -> Rule:
    return Rule(name, value >= limit, value, limit)


def at_most(name: str, value: Array, limit: Array | int) -> Rule:
    return Rule(name, value <= limit, value, limit)


def passes(rules: Sequence[Rule]) -> Array:
    passed = rules[0].passed
    for rule in rules[1:]:
        passed = passed & rule.passed
    return passed


class Verdicts:
    """On the host, the first rule that each region failed, or "text"."""

    def __init__(self, count: int) -> None:
        self.verdict = np.full(count, "text", object)
        self.value = np.full(count, np.nan)
        self.limit = np.full(count, np.nan)
        self._open = np.ones(count, bool)

    def record(self, rules: Sequence[Rule], rows: Array | None = None) -> None:
        """Apply rules in order. `rows[region]` is the rules' row that judges it, or -1 for none."""
        rows = np.arange(len(self._open)) if rows is None else on_host(rows)
        for name, passed, value, limit in rules:
            judged = np.flatnonzero(self._open & (rows >= 0))
            passed = on_host(passed)
            failed = judged[~passed[rows[judged]]]
            self._open[failed] = False
            self.verdict[failed] = name
            self.value[failed] = np.broadcast_to(on_host(value), passed.shape)[rows[failed]]
            self.limit[failed] = np.broadcast_to(on_host(limit), passed.shape)[rows[failed]]
