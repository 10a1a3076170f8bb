"""Summaries of errors, and how far to trust them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from uncast.bench.scoring import Score

RESAMPLES = 2000
COLUMNS = ("mean", "median", "trimean", "std", "Q1", "Q3", "best 25%", "worst 25%", "95th", "max")

Results = Mapping[str, Sequence[Score]]
"""Each method's scores, with the samples in the same order."""


def describe(errors: np.ndarray) -> dict[str, float]:
    ranked, quarter = np.sort(errors), max(1, len(errors) // 4)
    first, median, third, high = np.percentile(ranked, [25, 50, 75, 95])
    values = [ranked.mean(), median, (first + 2 * median + third) / 4, ranked.std(), first, third]
    values += [ranked[:quarter].mean(), ranked[-quarter:].mean(), high, ranked[-1]]
    return dict(zip(COLUMNS, map(float, values), strict=True))


def interval(values: np.ndarray, scenes: Sequence[str]) -> list[float]:
    """A 95% bootstrap interval for the mean. Images of one scene are not independent, so scenes are drawn whole."""
    _, group = np.unique(scenes, return_inverse=True)
    sums, counts = np.bincount(group, values), np.bincount(group)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    return np.percentile([sums[drawn].sum() / counts[drawn].sum() for drawn in draws], [2.5, 97.5]).tolist()


def errors_of(scores: Sequence[Score], measure: str) -> np.ndarray:
    return np.array([score.errors[measure] for score in scores if measure in score.errors])


def measures(results: Results) -> list[str]:
    return list(dict.fromkeys(name for scores in results.values() for score in scores for name in score.errors))


def summarise(results: Results) -> list[dict[str, Any]]:
    """A row for each measure and method. Each method after the first is also compared with it, image by image."""
    rows = []
    for measure in measures(results):
        baseline = None
        for method, all_scores in results.items():
            scores = [score for score in all_scores if measure in score.errors]
            errors = errors_of(scores, measure)
            scenes = [score.sample.scene or str(score.sample.path) for score in scores]
            cameras = np.array([score.sample.camera for score in scores])
            row = {"method": method, "measure": measure, "images": len(errors), **describe(errors)}
            row |= {"interval": interval(errors, scenes), "trained_on": sum(score.trained_on for score in scores)}
            row["cameras"] = {str(name): float(errors[cameras == name].mean()) for name in np.unique(cameras) if name}
            if all(score.light.confidence is not None for score in scores) and len(scores) >= 8:
                order = np.argsort([-(score.light.confidence or 0) for score in scores], kind="stable")
                row["by_confidence"] = [float(part.mean()) for part in np.array_split(errors[order], 4)]
            if baseline is None:
                baseline = errors
            else:
                row["difference"] = float((errors - baseline).mean())
                row["difference_interval"] = interval(errors - baseline, scenes)
            rows.append(row)
    return rows


def table(rows: Sequence[dict[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """The header and cells that show one measure's rows."""
    cameras = list(rows[0]["cameras"]) if len(rows[0]["cameras"]) > 1 else []
    header = ["method", "mean", "95% interval", *COLUMNS[1:], *cameras, *["minus first"] * (len(rows) > 1)]
    cells = []
    for row in rows:
        line = [
            row["method"] + " *" * bool(row["trained_on"]),
            f"{row['mean']:.2f}",
            "{:.2f} to {:.2f}".format(*row["interval"]),
        ]
        line += [f"{value:.2f}" for value in (*(row[name] for name in COLUMNS[1:]), *map(row["cameras"].get, cameras))]
        if "difference" in row:
            line.append("{:+.2f} ({:+.2f} to {:+.2f})".format(row["difference"], *row["difference_interval"]))
        cells.append(line + [""] * (len(header) - len(line)))
    return header, cells


def warnings(rows: Sequence[dict[str, Any]]) -> list[str]:
    seen = {row["method"]: row for row in rows if row["trained_on"]}
    return [
        f"* {method} was trained on {row['trained_on']} of these {row['images']} images, so its score flatters it."
        for method, row in seen.items()
    ]
