"""The CPU time that each task costs a cluster's scheduler and the command. Usage: python benchmarks/cluster.py"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
from distributed import Client
from material import UNCAST, command, copies, header, photo, row, shown

import uncast


def cluster(folder):
    header("Cluster, two workers on loopback", "Time")
    common = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    common += "--scheduler-file", folder / "s"
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [
        psutil.Popen([sys.executable, "-m", "dask", *role, *common], stderr=subprocess.DEVNULL) for role in roles
    ]
    try:
        with Client(scheduler_file=folder / "s") as client:
            client.wait_for_workers(2)
            address = client.scheduler.address
        uncast.write(uncast.Image(photo(64, 64)), folder / "a.jpg")
        used = []
        for count in (100, 2100):
            before = sum(processes[0].cpu_times()[:2]), sum(os.times()[2:4])
            source = copies(folder / "a.jpg", folder / str(count), count)
            command(UNCAST, "correct", source, "-o", folder / f"out{count}", "--cluster", address)()
            used.append(np.subtract((sum(processes[0].cpu_times()[:2]), sum(os.times()[2:4])), before))
        for name, seconds in zip(("scheduler", "command"), (used[1] - used[0]) / 2000, strict=True):
            row(f"The {name}'s CPU time for each task", shown(seconds))
    finally:
        for process in processes:
            process.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["XDG_CACHE_HOME"] = temporary
        cluster(Path(temporary))
