"""A real scheduler and two worker processes on loopback."""

import json
import os
import subprocess
import sys
import threading
import time

import PIL.Image
import pytest
from distributed import Client
from shoots import wait_until


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    common = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", folder / "scheduler.json"]
    commands = [
        ["scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0"],
        *[["worker", "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"]] * 2,
    ]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *command, *common], cwd=folder, stderr=subprocess.DEVNULL)
        for command in commands
    ]
    try:
        with Client(scheduler_file=folder / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            address = client.scheduler.address
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_estimates_and_folds_equal_the_local_ones(cluster, dataset, run, monkeypatch):
    monkeypatch.chdir(dataset)
    local, remote = (
        json.loads(run("estimate", "images", "--json", *where)[1]) for where in ([], ["--cluster", cluster[0]])
    )
    assert [row["rgb"] for row in remote] == [row["rgb"] for row in local] and len(local) == 12
    means = []
    for name, where in (("here", []), ("there", ["--cluster", cluster[0]])):
        assert (
            run(
                "bench",
                ".",
                "-m",
                "pca",
                "--recipe",
                "bianco:size=64,steps=3",
                "--leave-out",
                "camera",
                "-o",
                name,
                *where,
            )[0]
            == 0
        )
        means.append([row["mean"] for row in json.loads((dataset / name / "report.json").read_text())["results"]])
    assert means[1] == pytest.approx(means[0], abs=0.01)


def test_every_file_is_done_though_a_worker_is_killed(cluster, photo, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    PIL.Image.open(photo).resize((1200, 900)).save(photo)
    for index in range(40):
        os.link(photo, f"in/{index}.jpg")
    done_at_kill = []

    def kill_midway():
        deadline = time.monotonic() + 60
        while len(list(tmp_path.glob("out/*.jpg"))) < 8 and time.monotonic() < deadline:
            time.sleep(0.002)
        cluster[1][0].kill()
        done_at_kill.append(len(list(tmp_path.glob("out/*.jpg"))))

    killer = threading.Thread(target=kill_midway)
    killer.start()
    status, _, errors = run("correct", "in", "-o", "out", "--cluster", cluster[0])
    killer.join()
    assert status == 0 and "40 corrected" in errors and done_at_kill[0] < 40
    run("correct", photo, "-o", "local.jpg")
    assert [path.read_bytes() for path in tmp_path.glob("out/*.jpg")] == [(tmp_path / "local.jpg").read_bytes()] * 40


def test_the_death_of_the_last_worker_ends_the_run(cluster, photo, run, tmp_path, monkeypatch):
    """The cluster is of no use after this test."""
    monkeypatch.setattr("uncast.shoot.cluster.PATIENCE_SECONDS", 0.5)
    (tmp_path / "in").mkdir()
    for index in range(400):
        os.link(photo, tmp_path / f"in/{index}.jpg")

    def kill_all():
        wait_until((tmp_path / "out/.uncast.jsonl").exists)
        for worker in cluster[1]:
            worker.kill()

    killer = threading.Thread(target=kill_all)
    killer.start()
    status, _, errors = run("correct", tmp_path / "in", "-o", tmp_path / "out", "--cluster", cluster[0])
    killer.join()
    assert status == 1 and "no worker is left" in errors
