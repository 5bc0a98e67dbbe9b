"""Draws what happened in one load test."""

import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from figures import percentile
from generator import Outcome

STEPS = 30
COLOURS = {"right": "tab:green", "refused": "tab:orange", "wrong": "tab:red",
           "unanswered": "tab:purple", "unsent": "tab:brown"}


def draw_rates(axes: Any, outcomes: list[Outcome], end_s: float) -> None:
    step_s = end_s / STEPS

    def line(times: Iterable[float], **style: Any) -> None:
        rates = [0.0] * STEPS
        for time in times:
            rates[min(int(time / step_s), STEPS - 1)] += 1 / step_s
        axes.stairs(rates, [n * step_s for n in range(STEPS + 1)], baseline=None, **style)
    line((one.request.at_s for one in outcomes), label="planned", color="silver", linewidth=4)
    for kind, colour in COLOURS.items():
        if times := [one.request.at_s + one.latency_s for one in outcomes if one.kind == kind]:
            line(times, label=f"{kind} ({len(times):,})", color=colour, linewidth=1.5)
    axes.set(ylabel="requests a second", ylim=(0, None))


def draw_latencies(axes: Any, outcomes: list[Outcome], end_s: float) -> None:
    step_s = end_s / STEPS
    groups: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for one in outcomes:
        if one.slot_s:
            groups[one.request.group][int(one.request.at_s / step_s)].append(1000 * one.latency_s)
    for number, (group, steps) in enumerate(sorted(groups.items())):
        for percent, style in ((50, "-"), (99, ":")):
            axes.plot([(step + 0.5) * step_s for step in range(STEPS)],
                      [percentile(steps[step], percent) if step in steps else math.nan
                       for step in range(STEPS)],
                      style, marker=".", color=f"C{number}", label=f"{group}, p{percent}")
    axes.set(xlabel="seconds", ylabel="ms to the result, by planned time", yscale="log")
    low, high = axes.get_ylim()
    ticks = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]
    axes.set_yticks([tick for tick in ticks if low / 2.5 < tick < high * 2.5])
    axes.minorticks_off()
    axes.yaxis.set_major_formatter("{x:,.0f}")


def draw(path: Path, title: str, outcomes: list[Outcome]) -> None:
    from matplotlib.figure import Figure  # The other benchmarks run without it.
    end_s = max(one.request.at_s + one.latency_s for one in outcomes)
    figure = Figure(figsize=(9, 6), layout="constrained")
    figure.suptitle(title)
    for axes, fill in zip(figure.subplots(2, sharex=True), (draw_rates, draw_latencies)):
        fill(axes, outcomes, end_s)
        axes.grid(alpha=0.3)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)
