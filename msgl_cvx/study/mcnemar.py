"""The one-sided mid-p McNemar test of Table 9."""

from math import comb


def mid_p(wins: int, losses: int) -> float:
    """Return the p-value against equal accuracy, in favour of the classifier that has ``wins``.

    A win is a sample that only it gets right, and a loss is one that only its rival gets right.
    With X ~ Binomial(wins + losses, ½), p = P(X < losses) + P(X = losses)/2. The sum is in whole
    numbers, so that a tie gives exactly ½, and round-off cannot decide it at the 50% level.

    >>> mid_p(wins=3, losses=0), mid_p(wins=7, losses=7)
    (0.0625, 0.5)
    """
    n = wins + losses
    return (2 * sum(comb(n, k) for k in range(losses)) + comb(n, losses)) / (2 << n)
