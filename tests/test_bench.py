import csv
import json

import numpy as np
import pytest

from uncast import datasets
from uncast.bench import statistics, validation


@pytest.fixture
def bench(run, tmp_path):
    def call(*arguments):
        status, _, errors = run("bench", *arguments, "-o", tmp_path / "out")
        assert status == 0, errors
        return {
            (row["method"], row["measure"]): row
            for row in json.loads((tmp_path / "out/report.json").read_text())["results"]
        }

    return call


def test_statistics():
    figures = statistics.describe(np.array([8.0, 1, 2, 3, 4, 5, 6, 19]))
    assert [figures[name] for name in ("mean", "median", "trimean", "best 25%", "worst 25%", "max")] == [
        6,
        4.5,
        4.5625,
        1.5,
        13.5,
        19,
    ]


def test_intervals_count_scenes_not_images():
    values = np.random.default_rng(0).normal(size=100)
    low, high = statistics.interval(values, list(map(str, range(100))))
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)
    assert statistics.interval(values.repeat(5), [str(i // 5) for i in range(500)]) == pytest.approx([low, high])


def test_grey_world_on_colorchecker(bench, shared):
    rows = bench(shared / "data/colorchecker", "-m", "grey-world", "-m", "auto")
    grey, auto = rows["grey-world", "angle"], rows["auto", "angle"]
    assert (grey["mean"], grey["median"]) == pytest.approx((4.74, 3.65), abs=0.1)
    assert auto["mean"] < 2.2 and auto["trained_on"] == 0 and auto["by_confidence"] == sorted(auto["by_confidence"])


def test_baselines_on_mimo(bench, shared):
    rows = bench(shared / "data/mimo", "-m", "none", "-m", "grey-world")
    assert rows["none", "per pixel"]["cameras"] == pytest.approx({"lab": 10.62, "realworld": 8.84}, abs=0.02)
    assert rows["grey-world", "per pixel"]["cameras"] == pytest.approx({"lab": 3.21, "realworld": 5.18}, abs=0.05)


def test_auto_on_pairs(bench, shared):
    rows = bench(shared / "data/pairs", "-m", "none", "-m", "auto")
    assert rows["none", "ΔE2000"]["mean"] == pytest.approx(11.5, abs=0.1) and rows["auto", "ΔE2000"]["mean"] < 4.8


def test_folds_never_share_an_image(dataset):
    samples = datasets.load(dataset)
    for by, count in (("fold", 3), ("camera", 2)):
        folds = validation.folds(samples, by)
        assert len(folds) == count and sum(len(fold.test) for fold in folds) == 12
        assert all(not {getattr(s, by) for s in fold.test} & {getattr(s, by) for s in fold.training} for fold in folds)


def test_cross_validation_keeps_its_folds_and_flags_seen_data(bench, dataset, tmp_path):
    name = "bianco:size=64,steps=3"
    assert bench(dataset, "--recipe", name, "--leave-out", "camera")[name, "angle"]["trained_on"] == 0
    models = {path: path.stat().st_mtime_ns for path in (tmp_path / "out/report-models").iterdir()}
    model = str(next(iter(models)))
    rows = bench(dataset, "--recipe", name, "--leave-out", "camera", "-m", model)
    assert len(models) == 2 and all(path.stat().st_mtime_ns == time for path, time in models.items())
    assert (
        rows[model, "angle"]["trained_on"] == 6
        and "trained on 6 of these 12" in (tmp_path / "out/report.html").read_text()
    )


def test_names_stay_text_in_reports(bench, dataset, tmp_path):
    labels = dataset / "labels.csv"
    labels.write_text(labels.read_text().replace("cam0", "=1+1").replace("cam1", "<script>x</script>"))
    bench(dataset, "-m", "grey-world")
    page = (tmp_path / "out/report.html").read_text()
    assert "<script" not in page and "&lt;script" in page and "http" not in page and page.count("<img") == 24
    assert next(csv.DictReader((tmp_path / "out/report.csv").open()))["camera"] == "'=1+1"


def test_a_researchers_own_function_is_scored_beside_ours(bench, run, dataset, tmp_path):
    (tmp_path / "beside.py").write_text("AXIS = 0")
    (tmp_path / "mine.py").write_text(
        "from beside import AXIS\ndef mean(preview):\n    return preview.pixels[preview.mask].mean(AXIS)\n"
        "def broken(preview):\n    return 1 / 0\n"
    )
    mine = f"{tmp_path / 'mine.py'}:mean"
    rows = bench(dataset, "-m", "grey-world", "-m", mine)
    assert rows[mine, "angle"]["mean"] == pytest.approx(rows["grey-world", "angle"]["mean"], abs=0.01)
    for method, message in {"mine.py:means": "did you mean mean", "mine.py:broken": "zero", "no.py:f": "no.py"}.items():
        status, _, errors = run("bench", dataset, "-m", tmp_path / method)
        assert status and message in errors
