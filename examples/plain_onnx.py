"""Run a shipped model without uncast. Usage: python plain_onnx.py auto-photo.onnx PHOTO.jpg"""

import json
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It must be set before the import.

import numpy as np
import onnxruntime
import PIL.Image

session = onnxruntime.InferenceSession(sys.argv[1])
height, width = json.loads(session.get_modelmeta().custom_metadata_map["uncast"])["size"]


def shrunk(plane: np.ndarray) -> np.ndarray:
    return np.asarray(PIL.Image.fromarray(plane.astype(np.float32)).resize((width, height), PIL.Image.Resampling.BOX))


srgb = np.asarray(PIL.Image.open(sys.argv[2]).convert("RGB"), np.float32) / 255
linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
linear[linear.min(axis=2) >= 0.98] = 0  # Zero marks the pixels to ignore.
share_used = shrunk(linear.any(axis=2))
pixels = np.dstack([shrunk(linear[..., channel]) for channel in range(3)])
pixels *= np.where(share_used > 0.25, 1 / share_used.clip(0.25), 0)[..., None]  # They must not darken the others.

(light,) = session.run(["light"], {"pixels": pixels[None]})
print(*light[0, 0, 0])
