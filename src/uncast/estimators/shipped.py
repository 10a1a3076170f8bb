"""The model files that come with uncast."""

from pathlib import Path

FOLDER = Path(__file__).parent / "weights"


def model_path(model: str) -> Path:
    """The file of a shipped model's name, or else `model` as a path."""
    shipped = FOLDER / f"{model}.onnx"
    return shipped if model.replace("-", "").isalnum() and shipped.is_file() else Path(model)
