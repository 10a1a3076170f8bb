"""How steady and how accurate the tracked light is, on pans across photos with known casts, cut one after another."""

import itertools

import numpy as np
import skimage.data
from material import header, row

import uncast

FRAMES = 120
CASTS = ([0.77, 1, 1.67], [1.33, 1, 0.71])
"""Dividing by these makes a photo warm and cool."""
PHOTOS = ("astronaut", "coffee", "chelsea", "rocket")


def pan(photo):
    height, width = (side * 2 // 3 for side in photo.shape[:2])
    return [photo[:height, left : left + width] for left in np.linspace(0, width // 2, FRAMES, dtype=int)]


def light_of(cast):
    """What dividing by `cast` does to a grey."""
    grey = uncast.correct(np.full((8, 8, 3), 118, np.uint8), cast)
    return uncast.estimate(grey, "grey-world")


def scores(lights, truth):
    steps = [uncast.angular_error(*pair) for pair in itertools.pairwise(lights)]
    return np.mean(steps), max(steps), np.mean([uncast.angular_error(light, truth) for light in lights])


def main():
    tracker, rows, cuts = uncast.Tracker(), {"Each frame alone": [], "`Tracker`": []}, []
    for direction, cast, name in itertools.product((1, -1), CASTS, PHOTOS):
        frames = pan(uncast.correct(getattr(skimage.data, name)(), cast))[::direction]
        tracked, is_cut = zip(*[(tracker.estimate(frame), tracker.cut) for frame in frames], strict=True)
        cuts.append(np.flatnonzero(is_cut).tolist())
        rows["Each frame alone"].append(scores([uncast.estimate(frame) for frame in frames], light_of(cast)))
        rows["`Tracker`"].append(scores(tracked, light_of(cast)))
    header("Light", "Mean step", "Largest step", "Mean error")
    for name, results in rows.items():
        steps, largest, errors = np.transpose(results)
        row(name, *(f"{degrees:.2f}°" for degrees in (steps.mean(), largest.max(), errors.mean())))
    print("Frames of each shot at which a cut was found:", cuts)


if __name__ == "__main__":
    main()
