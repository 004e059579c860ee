# SPDX-License-Identifier: BSD-3-Clause
"""The results of the cases, as "compare" makes them and "report" reads them."""
import statistics
from collections import defaultdict
from dataclasses import dataclass

from runner import Outcome


@dataclass
class Row:
    label: str
    group: str
    unit: str
    samples: dict[str, list[Outcome]]
    medians: dict[str, float]
    best_peer: str | None
    ratio: float | None


def group_means(rows: list[Row]) -> dict[str, float]:
    ratios = defaultdict(list)
    for row in rows:
        if row.ratio:
            ratios[row.group].append(row.ratio)
    return {group: statistics.geometric_mean(each) for group, each in ratios.items()}


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3g}" if value < 100 else f"{value:.0f}"
