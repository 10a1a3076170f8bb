"""A border is no evidence of the light."""

import numpy as np
import pytest
from conftest import scene

import uncast
from uncast.estimators.framing import inside_border


@pytest.mark.parametrize("level", [0, 0.003, 0.85])
@pytest.mark.parametrize("margins", [((9, 14), (9, 9)), ((20, 20), (0, 0)), ((0, 0), (120, 120))])
def test_borders_and_bars_are_found(level, margins):
    picture = np.pad(scene(), (*margins, (0, 0)), constant_values=level)
    for found, (before, after), length in zip(inside_border(picture), margins, picture.shape, strict=False):
        assert 0 <= found.start - before <= 1 and 0 <= length - after - found.stop <= 1


def test_a_sky_or_a_backdrop_is_no_border():
    sky = scene()
    sky[:20] = [0.3, 0.5, 0.9]
    rows, columns = np.indices((96, 128))
    on_backdrop = np.where((np.hypot(rows - 48, columns - 64) < 36)[..., None], scene(), 0.8)
    assert inside_border(sky) == inside_border(on_backdrop) == (slice(0, 96), slice(0, 128))


def test_a_map_covers_the_border_too(warm):
    framed = np.pad(warm, ((100, 100), (0, 0), (0, 0)))
    inner = uncast.estimate(framed, local=True).upsampled(*framed.shape[:2])[100:-100]
    assert uncast.angular_error(inner, uncast.estimate(warm, local=True).upsampled(512, 512)).mean() < 1.5


@pytest.mark.parametrize("name", ["tungsten_soup.jpg", "blue_portrait.jpg", "tungsten_workshop.jpg"])
def test_a_scan_reads_as_its_photo_does(files, name):
    photo = uncast.read(files / "scenes/casts" / name).pixels
    scan = np.pad(photo, ((40, 40), (40, 40), (0, 0)), constant_values=235)
    assert uncast.angular_error(uncast.estimate(scan), uncast.estimate(photo)) < 1.5


@pytest.mark.xfail(strict=True, reason="a dark room with white bulbs in view is taken for mixed light, and left")
def test_a_scan_of_a_lamplit_workshop_reads_as_tungsten(shared):
    assert uncast.estimate(shared / "faults/border.jpg").kelvin < 3300
