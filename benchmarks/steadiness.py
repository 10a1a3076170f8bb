"""How steady and how accurate the tracked light is, on pans across photos with known casts, cut one after another."""

import itertools

import numpy as np
import skimage.data

import uncast
from uncast.correction.rendering import light_from_working, light_to_working

FRAMES = 120
tracker, rows = uncast.Tracker(), {"Each frame alone": [], "`Tracker`": []}
delays = []
LIGHTS, PHOTOS = ([1.3, 1, 0.6], [0.75, 1, 1.4]), ("astronaut", "coffee", "chelsea", "rocket")
for direction, light, name in itertools.product((1, -1), LIGHTS, PHOTOS):
    opposite = light_from_working(1 / light_to_working(np.array(light)))
    photo = uncast.correct(getattr(skimage.data, name)(), opposite)
    height, width = (side * 2 // 3 for side in photo.shape[:2])
    frames = [photo[:height, left : left + width] for left in np.linspace(0, width // 2, FRAMES, dtype=int)][
        ::direction
    ]
    tracked = [(tracker.estimate(frame), tracker.cut) for frame in frames]
    delays.append([index for index, (_, cut) in enumerate(tracked) if cut])
    for results, lights in zip(
        rows.values(), (list(map(uncast.estimate, frames)), [x for x, _ in tracked]), strict=True
    ):
        steps = [uncast.angular_error(*pair) for pair in itertools.pairwise(lights)]
        results.append((np.mean(steps), max(steps), np.mean([uncast.angular_error(x, light) for x in lights])))

print("| Light | Mean step | Largest step | Mean error |\n|---|---|---|---|")
for name, results in rows.items():
    steps, largest, errors = np.transpose(results)
    print(f"| {name} | {steps.mean():.2f}° | {largest.max():.2f}° | {errors.mean():.2f}° |")
print("Frames of each shot at which a cut was found:", delays)
