"""The step size and the stopping rule that the learners share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stopping:
    """A loop ends after ``steps`` steps, or once a step changes Q by no more than its tolerance."""

    steps: int
    #: The tolerance of Cholesky and PDcone.
    descent: float
    #: That of HBNB, SGML and PGML within one block of entries, and over all entries.
    block: float
    overall: float


#: As the paper's text gives them, and as its authors ran them.
AS_PRINTED = Stopping(steps=100, descent=0.01, block=0.01, overall=0.01)
AS_RUN = Stopping(steps=1000, descent=0.01, block=1e-3, overall=1e-5)


class StepSize:
    """η starts at 0.1/n, halves when Q rises, and otherwise grows by 1%. Uphill steps are kept."""

    def __init__(self, n: int, Q: float) -> None:
        self.eta, self.Q = 0.1 / n, Q

    def adapt(self, Q: float) -> float:
        """Take note of the new Q, and return the size of its change."""
        change, self.Q = Q - self.Q, Q
        self.eta *= 0.5 if change > 0 else 1.01
        return abs(change)
