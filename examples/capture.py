"""Balance a live stream or a clip, frame by frame. Usage: python capture.py CAMERA_DEVICE_OR_CLIP LAST_FRAME.png"""

import sys

import av

import uncast

tracker = uncast.Tracker()
with av.open(sys.argv[1]) as stream:
    for frame in stream.decode(video=0):
        # Frames must be RGB. OpenCV's are BGR, in which a warm light looks cool: pass those as frame[..., ::-1].
        fixed = tracker.correct(frame.to_ndarray(format="rgb24"))
uncast.write(uncast.Image(fixed), sys.argv[2])
