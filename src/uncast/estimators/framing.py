"""Show a network the same picture however a photo was framed: without its border, and the same way up."""

import numpy as np

NEAR_TIE = 0.04
"""The lead, as a share of its score, from which the best orientation is used alone."""
PLAIN = 0.05
"""How far the square root of a value may be from a border's, for noise and for the grain of paper."""
WIDEST = 0.36
"""The most of a frame's height or width that each of two bars may take: a phone's upright clip in a wide frame."""


def inside_border(picture: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of a linear picture within any plain border or bars."""
    rows, columns = _between_bars(picture), _between_bars(picture.swapaxes(0, 1))
    # A border of one colour may lie within bars of another.
    if rows.start and not columns.start:
        columns = _between_bars(picture[rows].swapaxes(0, 1))
    elif columns.start and not rows.start:
        rows = _between_bars(picture[:, columns])
    return rows, columns


def _between_bars(picture: np.ndarray) -> slice:
    """The rows between a bar at the top and one of the same colour at the bottom.

    A bar ends in a straight edge, which tells it from a clear sky or a studio's backdrop.
    """
    whole, limit = slice(0, len(picture)), int(WIDEST * len(picture))
    colour = np.sqrt(picture[0, picture.shape[1] // 8])

    def share_unlike(rows: np.ndarray) -> np.ndarray:
        is_off = abs(np.sqrt(rows[:, ::3]) - colour) > PLAIN
        return (is_off[..., 0] | is_off[..., 1] | is_off[..., 2]).sum(axis=1) / is_off.shape[1]

    if limit < 8 or share_unlike(picture[:: len(picture) - 1]).max() > 0.1:
        return whole
    depths, is_straight = [], []
    for side in (picture, picture[::-1]):
        unlike = share_unlike(side[: limit + 3])
        depth = int(np.argmax(np.append(unlike[:limit] > 0.2, True)))
        depths.append(depth + 1)  # The edge's own row is part bar.
        is_straight.append(unlike[depth + 2] > max(0.4, unlike.max() * 0.7))
    if not any(is_straight):
        return whole
    # A bar without an edge has run into something of its own colour, such as a blown sky.
    top, bottom = (depth if straight else min(depths) for depth, straight in zip(depths, is_straight, strict=True))
    return slice(top, len(picture) - bottom)


def standard_orientations(pixels: np.ndarray) -> dict[int, float]:
    """The turn that puts a square picture's brightness towards the top, and less so towards the left, with its share.

    All eight orientations of a photo then give the network the same input, and so the same light. Near a tie the
    runner-up gets a share too, so that a trifling change to the photo cannot make its light jump.
    """
    ramp = np.arange(len(pixels))[::-1] - (len(pixels) - 1) / 2
    green = np.sqrt(pixels[..., 1])
    up, left = float(green.sum(1) @ ramp), float(green.sum(0) @ ramp)
    turned = [(up, left), (up, -left), (-up, -left), (-up, left), (left, up), (left, -up), (-left, -up), (-left, up)]
    scores = {turn: 2 * top + side for turn, (top, side) in enumerate(turned, 1)}
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    share = 0.5 - (scores[best] - scores[second]) / (NEAR_TIE * scores[best] + 1e-12) / 2
    return {best: 1 - share, second: share} if share > 0 else {best: 1.0}
