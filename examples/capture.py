"""Balance an OpenCV capture. Usage: python capture.py CAMERA_NUMBER_OR_CLIP LAST_FRAME.png"""

import sys

import cv2

import uncast

capture = cv2.VideoCapture(int(sys.argv[1]) if sys.argv[1].isdecimal() else sys.argv[1])
tracker = uncast.Tracker()
while (frame := capture.read()[1]) is not None:
    # OpenCV's frames are BGR and uncast's are RGB. Unconverted, a warm light would look like a cool one.
    fixed = tracker.correct(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
    cv2.imwrite(sys.argv[2], cv2.cvtColor(fixed, cv2.COLOR_RGB2BGR))
