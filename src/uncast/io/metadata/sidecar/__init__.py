"""Hand a white balance over to a photo editor, in the file that it reads beside the photo."""

from uncast.io.metadata.sidecar.writing import EDITORS, path_for, save_sidecar

__all__ = ["EDITORS", "path_for", "save_sidecar"]
