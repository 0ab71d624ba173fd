"""The benchmark's own figures."""

import numpy as np

from bench.figures import match_marks, match_order, match_words


def test_a_lost_dot_counts_as_much_as_a_letter_and_a_crumb_not_at_all():
    wanted = np.zeros((20, 20), bool)
    wanted[8:18, 2:5] = wanted[3:5, 2:4] = wanted[0, 19] = True
    found = wanted.copy()
    found[:6] = False
    assert match_marks(found, wanted).f == 0.5


def test_order_counts_only_the_lines_that_match():
    lines = np.array([[0, top, 90, top + 10] for top in (0, 20, 40)])
    assert match_order([lines[0], [200, 0, 210, 10], lines[2]], lines).f == 1
    assert match_order(lines[[1, 0, 2]], lines).f == 0.5
    assert match_order(lines[::-1], lines).f == 0


def test_words_match_whatever_their_case_and_punctuation():
    assert match_words("Old, old kite", "old kite.").hits == 2
