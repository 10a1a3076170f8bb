"""Run a shipped model without uncast. Usage: python plain_onnx.py auto-photo.onnx PHOTO.jpg"""

import json
import sys

import cv2
import numpy as np
import onnxruntime

session = onnxruntime.InferenceSession(sys.argv[1])
height, width = json.loads(session.get_modelmeta().custom_metadata_map["uncast"])["size"]

srgb = cv2.imread(sys.argv[2], cv2.IMREAD_COLOR_RGB).astype(np.float32) / 255
linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
pixels = cv2.resize(linear, (width, height), interpolation=cv2.INTER_AREA)
pixels[pixels.min(axis=2) >= 0.98] = 0  # Zero marks the pixels to ignore.

(light,) = session.run(["light"], {"pixels": pixels[None]})
print(*light[0, 0, 0])
