"""The one path that photos, video and the viewer all take."""

from uncast.api.calls import Method, WhiteBalance, correct, estimate, estimate_shared, save_cube
from uncast.api.correcting import correct_image
from uncast.api.finding import find_light, find_lights, model_file, prepared
from uncast.api.sources import like, opened

__all__ = [
    "Method",
    "WhiteBalance",
    "correct",
    "correct_image",
    "estimate",
    "estimate_shared",
    "find_light",
    "find_lights",
    "like",
    "model_file",
    "opened",
    "prepared",
    "save_cube",
]
