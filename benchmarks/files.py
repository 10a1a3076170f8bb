"""The time, size and fidelity of reading and writing each still format: python benchmarks/files.py"""

import io
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image
from material import header, in_turn, photo, row, shown, timed

import uncast

CAMERA_TABLES = [[2 + index // 8 for index in range(64)], [3 + index // 6 for index in range(64)]]


def jpeg(pixels: np.ndarray, **options: object) -> bytes:
    buffer = io.BytesIO()
    PIL.Image.fromarray(pixels).save(buffer, "JPEG", **options)
    return buffer.getvalue()


def converted(pixels: np.ndarray, kind: str) -> bytes:
    buffer = io.BytesIO()
    uncast.write(uncast.Image(pixels), buffer, format=kind)
    return buffer.getvalue()


def measure(title: str, data: bytes, folder: Path, rounds: int) -> None:
    """Reads the file and writes it again, with a change of light between that is not timed."""
    source = folder / "source"
    source.write_bytes(data)
    image = uncast.correct(source, [1.1, 1, 0.85])
    target = folder / f"result.{image.metadata.format}"

    def write() -> float:
        target.unlink(missing_ok=True)
        return timed(lambda: uncast.write(image, target))()

    reading, writing = in_turn(timed(lambda: uncast.read(source)), write, rounds=rounds)
    error = np.mean((uncast.read(target).pixels[::4].astype(np.float32) - image.pixels[::4]) ** 2)
    fidelity = f"{10 * np.log10(255**2 / error):.1f} dB" if error else "Exact"
    row(title, shown(reading), shown(writing), f"{target.stat().st_size / 1e3:.0f} kB", fidelity)


def main() -> None:
    small, medium, large = photo(224, 224), photo(3000, 4000), photo(4000, 6000)
    header("File", "Read", "Write", "Size", "PSNR")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure("224 px JPEG", jpeg(small, quality=90), folder, 301)
        measure("24 MP JPEG, usual tables", jpeg(large, quality=92), folder, 5)
        measure("24 MP JPEG, a camera's tables", jpeg(large, qtables=CAMERA_TABLES), folder, 5)
        measure("24 MP JPEG, progressive", jpeg(large, quality=92, progressive=True), folder, 1)
        for title in ("PNG", "TIFF", "WebP", "AVIF", "HEIC", "JXL"):
            measure(f"12 MP {title}", converted(medium, title), folder, 1)


if __name__ == "__main__":
    main()
