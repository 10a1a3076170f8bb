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

srgb = np.asarray(PIL.Image.open(sys.argv[2]).convert("RGB"), np.float32) / 255
linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
planes = [PIL.Image.fromarray(linear[..., channel]) for channel in range(3)]
pixels = np.dstack([plane.resize((width, height), PIL.Image.Resampling.BOX) for plane in planes])
pixels[pixels.min(axis=2) >= 0.98] = 0  # Zero marks the pixels to ignore.

(light,) = session.run(["light"], {"pixels": pixels[None]})
print(*light[0, 0, 0])
