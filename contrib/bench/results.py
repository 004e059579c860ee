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
    pair: tuple[float, float] | None  # the results that give the ratio: the first MPI's, the peer's


def middle_pair(own: list[Outcome], other: list[Outcome]) -> tuple[float, float] | None:
    """The round with the median ratio. A machine's speed drifts, so rounds are never mixed."""
    pairs = sorted(((a, b) for a, b in zip(own, other)
                    if isinstance(a, float) and isinstance(b, float) and a),
                   key=lambda pair: pair[1] / pair[0])
    return pairs[(len(pairs) - 1) // 2] if pairs else None


def make_row(label: str, group: str, unit: str, samples: dict[str, list[Outcome]]) -> Row:
    first, *peers = samples
    medians = {name: statistics.median(values) for name in samples
               if (values := [each for each in samples[name] if isinstance(each, float)])}
    ratio, best, pair = min(((pair[1] / pair[0], name, pair) for name in peers
                             if (pair := middle_pair(samples[first], samples[name]))),
                            default=(None, None, None))
    return Row(label, group, unit, samples, medians, best, ratio, pair)


def group_means(rows: list[Row]) -> dict[str, float]:
    ratios = defaultdict(list)
    for row in rows:
        if row.ratio:
            ratios[row.group].append(row.ratio)
    return {group: statistics.geometric_mean(each) for group, each in ratios.items()}


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3g}" if value < 100 else f"{value:.0f}"
