"""Shared by the benchmarks: a fair clock and a Markdown table."""

import statistics
import time
from collections.abc import Callable, Iterable


def seconds(call: Callable[[], object], budget: float = 0.5) -> float:
    """Return the median time of ``call``. A quick call is warmed up and repeated."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times)


def header(*cells: str) -> None:
    row(cells)
    row(["---"] * len(cells))


def row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(time: float) -> str:
    return f"{time * 1e3:.3g} ms" if time < 1 else f"{time:.3g} s"
