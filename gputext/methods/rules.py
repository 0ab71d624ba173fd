"""Rules for steps to apply, so that the one statement of a rule both judges and explains."""

import numpy as np

from gputext.tables import Array, Columns, Int, Row, Table

TEXT = 0  # the verdict of a row that no rule has dropped


class Judgement(Columns):
    """The first rule that a row failed."""

    verdict = "the rule's number, or TEXT"
    value = "what the rule measured"  # type: ignore[assignment]
    limit = "what it allowed"


def drop(judgement: Row[Judgement], verdict: Int, value: Int, limit: Int) -> None:
    """Note a verdict, unless an earlier rule has dropped the row."""
    if judgement[Judgement.verdict] == TEXT:
        judgement[Judgement.verdict] = verdict
        judgement[Judgement.value], judgement[Judgement.limit] = value, limit


def at_least(judgement: Row[Judgement], verdict: Int, value: Int, limit: Int) -> None:
    if value < limit:
        drop(judgement, verdict, value, limit)


def at_most(judgement: Row[Judgement], verdict: Int, value: Int, limit: Int) -> None:
    if value > limit:
        drop(judgement, verdict, value, limit)


def passed(judgements: Table[Judgement]) -> Array:
    return judgements[:, Judgement.verdict] == TEXT


def meanings(verdicts: type[Columns]) -> dict[str, str]:
    """Each verdict's name and meaning in the order of use, which puts "text" last."""
    text, *rules = verdicts
    return {_name(verdict): verdict.meaning for verdict in (*rules, text)}


def spelled_out(judgements: Table[Judgement], verdicts: type[Columns]) -> dict[str, Array]:
    """On the host, the `verdict`, `value` and `limit` of `Result.regions`."""
    names = np.array([_name(verdict) for verdict in verdicts], object)
    return {
        "verdict": names[judgements[:, Judgement.verdict]],
        "value": np.where(passed(judgements), np.nan, judgements[:, Judgement.value]),
        "limit": np.where(passed(judgements), np.nan, judgements[:, Judgement.limit]),
    }


def _name(verdict: Columns) -> str:
    return verdict.name.replace("_", " ")
