import itertools

import av
import numpy as np
import pytest
import skimage.data
from clips import pan
from conftest import WARM, difference

import uncast
from uncast.colour.curves import SRGB
from uncast.core.edit import Edit


@pytest.fixture(scope="module")
def two_shots(warm):
    return pan(warm) + pan(uncast.correct(skimage.data.coffee(), WARM))


@pytest.fixture(scope="module")
def warming(balanced):
    """A still scene whose light changes too slowly to be a cut."""
    return [uncast.correct(balanced[::8, ::8], WARM**-step) for step in np.linspace(0, 0.5, 40)]


def cuts_in(frames):
    tracker, cuts = uncast.Tracker((1, 1, 1)), []
    for index, frame in enumerate(frames):
        tracker.estimate(frame)
        cuts += [index] if tracker.cut else []
    return cuts


def test_the_light_is_steady_and_resets_at_a_cut(two_shots):
    tracker = uncast.Tracker()
    lights = [tracker.estimate(frame) for frame in two_shots]
    steps = [uncast.angular_error(*pair) for pair in itertools.pairwise(lights)]
    assert cuts_in(two_shots) == [0, 40] and max(steps[:39] + steps[40:]) <= 0.2
    assert uncast.angular_error(lights[40], uncast.estimate(two_shots[40])) < 1e-6


@pytest.mark.parametrize("attenuation", [(0.3, 0.055, 0.045), (0.34, 0.14, 0.32)], ids=["turquoise", "green"])
def test_a_divers_pan_does_not_flicker(balanced, attenuation):
    """One patch of the scene, corrected as each frame is, may glide but not jump."""
    metres, clearness = np.linspace(1, 4, balanced.shape[1])[:, None], np.exp(-np.array(attenuation))
    backscatter = 0.4 * (1 - np.exp(-0.15 * metres)) * clearness**2
    scene = 255 * SRGB.encode((SRGB.decode(balanced / 255) * clearness**metres + backscatter) * clearness**4)
    rng, tracker, patches = np.random.default_rng(0), uncast.Tracker(), []
    for frame in pan(scene, 60):
        light = tracker.estimate(rng.normal(frame, 2).clip(0, 255).astype(np.uint8))
        assert tracker.cut == (not patches)
        patches.append(uncast.correct(scene[60:252:4, 180:256:4], light, encoding="srgb", white=255))
    assert abs(np.diff(patches, axis=0)).mean(axis=(1, 2)).max() < 0.6  # Of 255, in the channel that moves most.


def test_a_veil_that_comes_and_goes_is_followed_gently(warm):
    veil = np.array([[0.02, 0.2, 0.2], [0.4, 0.9, 0.9], [1, 1, 1], [0.3, 0, 0]])
    lights = itertools.cycle([uncast.Illuminant(np.ones(3), veil=veil), uncast.Illuminant([0.5, 1, 1])])
    tracker = uncast.Tracker(lambda preview: next(lights))
    frame = np.rint(warm[::8, ::8] * (veil[1] - veil[0]) + 255 * veil[0])
    frames = [tracker.correct(uncast.Image(frame, white=255)).pixels for _ in range(30)]
    assert 0 < abs(np.diff(frames, axis=0)).mean(axis=(1, 2)).max() < 0.6


def test_fast_motion_is_no_cut_and_hides_none(files, warm):
    with av.open(files / "video/cockatoo.mp4") as file:
        frames = [frame.to_ndarray(width=160, height=90, format="rgb24") for frame in file.decode(video=0)]
    assert cuts_in(frames) == [0]
    assert cuts_in([*frames[:159], warm]) == [0, 159]


def test_a_lamp_that_comes_on_is_a_cut_and_a_jump_in_exposure_is_not(balanced, warm):
    assert cuts_in([balanced] * 3 + [warm] * 3) == [0, 3]
    assert cuts_in([balanced] * 3 + [balanced // 4 * 3] * 3) == [0]


def test_a_slow_change_is_followed(warming):
    tracker = uncast.Tracker("grey-world")
    for frame in warming + warming[-1:] * 100:
        tracker.estimate(frame)
    assert uncast.angular_error(tracker.light, uncast.estimate(frame, "grey-world")) < 0.2


def test_a_locked_light_holds_until_a_cut_or_a_reset(two_shots):
    tracker = uncast.Tracker(lock=True)
    assert len({tuple(tracker.estimate(frame).rgb) for frame in two_shots}) == 2
    tracker.reset()
    assert tracker.light is None and tracker.estimate(two_shots[-1]) and tracker.cut


def test_black_frames_do_not_set_the_light(warm):
    tracker = uncast.Tracker()
    for frame in (np.zeros_like(warm), warm // 32, warm // 16):
        tracker.estimate(frame)
    assert tracker.light.confidence != 0


def test_the_network_runs_on_few_frames(warming):
    looks = []

    def counted(preview):
        looks.append(preview)
        return uncast.Illuminant(WARM)

    tracker = uncast.Tracker(counted)
    for frame in warming:
        tracker.correct(frame)
    assert len(looks) == 7


def test_each_frame_is_corrected_for_the_light_that_is_reported(warming):
    tracker = uncast.Tracker(Edit("grey-world", strength=0.8), warmth=10)
    for frame in warming:
        assert not difference(
            tracker.correct(frame), uncast.correct(frame, tracker.light, strength=0.8, warmth=10)
        ).any()


@pytest.mark.parametrize(
    "option",
    [{"smoothing": 2}, {"max_step": 0.02}, {"lock": True}, {"strength": 0.5}, {"warmth": 20}, {"local": True}],
    ids=str,
)
def test_each_option_changes_the_result(warming, option):
    def last(**options):
        tracker = uncast.Tracker("grey-world", **options)
        return [tracker.correct(frame) for frame in warming][-1]

    assert difference(last(**option), last()).mean() > 0.5


@pytest.mark.parametrize("option", [{"smoothing": 0}, {"max_step": 0}, {"strenght": 1}, {"strength": 3}], ids=str)
def test_wrong_options_are_refused_before_any_frame(option):
    with pytest.raises(uncast.UncastError, match=next(iter(option))):
        uncast.Tracker(**option)
