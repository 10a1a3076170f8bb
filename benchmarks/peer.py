"""OpenCV's side of speed.py. It runs in a venv of its own, since OpenCV's wheels clash with each other."""

import sys
import time
from pathlib import Path

import cv2
import numpy as np

balancer = cv2.xphoto.createLearningBasedWB()

if sys.argv[1] == "folder":
    for path in sorted(Path(sys.argv[2]).iterdir()):
        cv2.imwrite(str(Path(sys.argv[3], path.name)), balancer.balanceWhite(cv2.imread(str(path))))
else:  # Times one call for each line on stdin, so that the two sides can take turns.
    pixels = np.ascontiguousarray(np.load(sys.argv[2])[..., ::-1])
    balancer.setRangeMaxVal(np.iinfo(pixels.dtype).max)
    for _ in sys.stdin:
        start = time.perf_counter()
        balancer.balanceWhite(pixels)
        print(time.perf_counter() - start, flush=True)
