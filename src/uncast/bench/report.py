"""Write a benchmark's results: a CSV of every image, a JSON summary, and one self-contained page."""

import base64
import json
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np

from uncast import io
from uncast.bench import statistics
from uncast.bench.scoring import Score, corrected
from uncast.bench.statistics import Results
from uncast.colour.spaces import SRGB
from uncast.core import cache
from uncast.core.image import Image
from uncast.core.preview import resized
from uncast.errors import naming
from uncast.io import lights, spreadsheet
from uncast.io.atomic import write_bytes

SHOWN, SIDE = 3, 160
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 96rem; padding: 0 1rem; color: #1c1c1c }
table { font-size: 13px; border-collapse: collapse; font-variant-numeric: tabular-nums; margin-bottom: 1rem }
th, td { padding: .25rem .4rem; text-align: right; border-bottom: 1px solid #ddd; white-space: nowrap }
th:first-child, td:first-child { text-align: left; white-space: normal; overflow-wrap: anywhere; min-width: 12rem }
section { overflow-x: auto } img { display: block; width: 160px } svg { width: 100%; max-width: 62rem; font-size: 12px }
.warning { color: #b3261e; font-weight: 600 }
"""


def places(output: Path | None) -> tuple[Path | None, Path]:
    """The name of a report's files without their suffixes, and the folder for its folds' models."""
    if output is None:
        return None, cache.folder("models")
    stem = output.with_suffix("") if output.suffix in (".html", ".csv", ".json") else output / "report"
    return stem, stem.absolute().with_name(f"{stem.name}-models")


def write(stem: Path, title: str, results: Results, rows: Sequence[dict[str, Any]]) -> None:
    """Write `stem` with each of the suffixes .csv, .json and .html."""
    texts = {"csv": _csv(results), "json": json.dumps({"dataset": title, "results": rows}, indent=1)}
    for suffix, text in (texts | {"html": _page(title, results, rows)}).items():
        with naming(path := stem.with_name(f"{stem.name}.{suffix}")):
            write_bytes(path, text.encode(errors="replace"))


def _csv(results: Results) -> str:
    measures = statistics.measures(results)
    lines: list[list[object]] = [
        ["method", "file", "camera", "scene", "fold", "r", "g", "b", "confidence", "trained_on", *measures]
    ]
    for method, scores in results.items():
        for score in scores:
            sample, light = score.sample, score.light
            about = [method, str(sample.path), sample.camera, sample.scene, sample.fold]
            lines.append(
                [
                    *about,
                    *light.rgb.round(6).tolist(),
                    light.confidence,
                    int(score.trained_on),
                    *map(score.errors.get, measures),
                ]
            )
    return "".join(map(spreadsheet.line, lines))


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """`rows` are HTML already."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f"<section><table><tr>{head}</tr>{body}</table></section>"


def _page(title: str, results: Results, rows: Sequence[dict[str, Any]]) -> str:
    parts = [f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>']
    parts.append(f"<style>{STYLE}</style><h1>{escape(title)}</h1>")
    parts += [f'<p class="warning">{escape(line)}</p>' for line in statistics.warnings(rows)]
    for measure in statistics.measures(results):
        own = [row for row in rows if row["measure"] == measure]
        header, cells = statistics.table(own)
        parts.append(f"<h2>Error: {measure}, {own[0]['images']} images</h2>")
        parts += [_table(header, [list(map(escape, line)) for line in cells]), _curves(results, measure)]
    for method, scores in results.items():
        ranked = sorted(scores, key=lambda score: next(iter(score.errors.values())))
        chosen = ranked if len(ranked) <= 2 * SHOWN else ranked[:SHOWN] + ranked[-SHOWN:]
        parts.append(f"<h2>{escape(method)}: best and worst</h2>")
        parts.append(
            _table(["image", "error", "input", "estimated light", "result", "truth"], list(map(_example, chosen)))
        )
    return "\n".join(parts)


def _curves(results: Results, measure: str) -> str:
    """The share of images whose error is below each value."""
    errors = {method: statistics.errors_of(scores, measure) for method, scores in results.items()}
    top = 5 * max(1, np.ceil(max(np.percentile(values, 95) for values in errors.values()) / 5))
    parts = [f'<text x="290" y="295" text-anchor="middle">share of images with at most this error ({measure})</text>']
    for step in range(6):
        x, y = 40 + 100 * step, 260 - 50 * step
        parts.append(f'<path d="M{x} 10V260M40 {y}H540" stroke="#e4e4e4"/>')
        parts.append(f'<text x="{x}" y="276" text-anchor="middle">{top * step / 5:g}</text>')
        parts.append(f'<text x="34" y="{y + 4}" text-anchor="end">{20 * step}%</text>')
    for index, (method, values) in enumerate(errors.items()):
        shares = np.searchsorted(np.sort(values), np.linspace(0, top, 251), "right") / len(values)
        points = " ".join(f"{40 + 2 * i},{260 - 250 * share:.1f}" for i, share in enumerate(shares))
        dashes = ("none", "6 3", "2 2")[index // len(COLOURS) % 3]
        pen = f'stroke="{COLOURS[index % len(COLOURS)]}" stroke-width="2" stroke-dasharray="{dashes}"'
        parts.append(f'<polyline points="{points}" fill="none" {pen}/><path d="M556 {16 + 16 * index}h22" {pen}/>')
        parts.append(f'<text x="584" y="{20 + 16 * index}">{escape(method)}</text>')
    return f'<svg viewBox="0 0 900 {max(300, 20 + 16 * len(errors))}" role="img">{"".join(parts)}</svg>'


def _example(score: Score) -> list[str]:
    sample, image = score.sample, _thinned(score.sample.image())
    truth = _thinned(io.read(sample.reference)) if sample.reference else corrected(image, sample.light())
    height, width = image.pixels.shape[:2]
    pictures = [image, lights.picture(score.light, height, width), corrected(image, score.light), truth]
    return [escape(sample.path.name), f"{next(iter(score.errors.values())):.2f}", *map(_img, pictures)]


def _thinned(image: Image) -> Image:
    step = max(1, max(image.pixels.shape) // (2 * SIDE))
    return replace(image, pixels=image.pixels[::step, ::step], alpha=None)


def _img(image: Image) -> str:
    height, width = image.pixels.shape[:2]
    linear = image.levels.decode(image.pixels)
    if image.encoding != "srgb":
        linear *= 0.9 / max(np.percentile(linear[..., 1], 98), 1e-6)
    linear = resized(linear, max(1, height * SIDE // width), SIDE)
    jpeg = imagecodecs.jpeg8_encode(np.rint(SRGB.encode(linear.clip(0, 1)) * 255).astype(np.uint8), 85)
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
