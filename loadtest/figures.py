"""Measured figures, their spread, and how they compare with a target."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Turn by turn, so that a drift in the host's speed cancels out."""
    return [one / other for one, other in zip(ours, theirs, strict=True)]


def percentile(values: Sequence[float], percent: int) -> float:
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


@dataclass
class Figure:
    """A target applies to the median of the values."""

    name: str
    values: Sequence[float]
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None

    def target(self) -> str:
        median = statistics.median(self.values)
        if self.at_least is not None:
            words, met = f"at least {number(self.at_least)}", median >= self.at_least
        elif self.at_most is not None:
            words, met = f"at most {number(self.at_most)}", median <= self.at_most
        else:
            return ""
        return f"target {words}: {'met' if met else 'MISSED'}"

    def __str__(self) -> str:
        values = self.values
        spread = f"{number(min(values))} to {number(max(values))}, n={len(values)}"
        return (f"  {self.name:48} {number(statistics.median(values)):>7} {self.unit:13}"
                f"{spread if len(values) > 1 else '':25} {self.target()}").rstrip()
