"""A small path tracer for rooms.py: matt boxes and balls in a room, and what each source of light gives each pixel.

The room spans from 0 to its size, with y upwards. Its walls are surfaces 0 to 5, and the things in it follow.
"""

import random

import numba
import numpy as np

PATHS, BOUNCES = 3, 3
NOWHERE = 1e9

type Vector = tuple[float, float, float]

compiled = numba.njit(fastmath=True, error_model="numpy", forceinline=True)


@compiled
def _moved(point: Vector, way: Vector, distance: float) -> Vector:
    return point[0] + way[0] * distance, point[1] + way[1] * distance, point[2] + way[2] * distance


@compiled
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def _unit(a: Vector) -> Vector:
    return _moved((0.0, 0.0, 0.0), a, 1 / np.sqrt(_dot(a, a) + 1e-12))


@compiled
def _turned(a: Vector, cos: float, sin: float) -> Vector:
    return a[0] * cos + a[2] * sin, a[1], a[2] * cos - a[0] * sin


@compiled
def _along(axis: int, length: float) -> Vector:
    return length * (axis == 0), length * (axis == 1), length * (axis == 2)


@compiled
def _meets(things: np.ndarray, i: int, start: Vector, way: Vector) -> tuple[float, Vector]:
    """How far along a ray it meets a thing, and the normal there. The columns are as in `traced`."""
    offset = start[0] - things[i, 0], start[1] - things[i, 1], start[2] - things[i, 2]
    radius = things[i, 3] if things[i, 8] else things[i, 9]
    closest = -_dot(offset, way)
    chord = closest**2 - _dot(offset, offset) + radius**2
    if chord < 0:
        return NOWHERE, way
    if things[i, 8]:
        distance = closest - np.sqrt(chord)
        return (distance if distance > 0 else NOWHERE), _unit(_moved(offset, way, distance))
    cos, sin = things[i, 6], things[i, 7]
    offset, way = _turned(offset, cos, sin), _turned(way, cos, sin)
    enters, leaves, face = 0.0, NOWHERE, -1
    for axis in range(3):
        step = 1 / (way[axis] + 1e-12)
        middle, reach = -offset[axis] * step, things[i, 3 + axis] * abs(step)
        if middle - reach > enters:
            enters, face = middle - reach, axis
        leaves = min(leaves, middle + reach)
    if face < 0 or enters > leaves:
        return NOWHERE, way
    return enters, _turned(_along(face, -np.sign(way[face])), cos, -sin)


@compiled
def _first(room: np.ndarray, things: np.ndarray, start: Vector, way: Vector) -> tuple[float, Vector, int]:
    """The distance, normal and number of the first surface along a ray."""
    nearest, normal, surface = NOWHERE, way, 0
    for axis in range(3):
        is_far = way[axis] > 0
        distance = abs((room[axis] * is_far - start[axis]) / (way[axis] + 1e-12))
        if distance < nearest:
            nearest, normal, surface = distance, _along(axis, 1.0 - 2 * is_far), 2 * axis + is_far
    for i in range(len(things)):
        distance, facing = _meets(things, i, start, way)
        if distance < nearest:
            nearest, normal, surface = distance, facing, 6 + i
    return nearest, normal, surface


@compiled
def _reflectance(textures: np.ndarray, surface: int, point: Vector) -> Vector:
    size, scale = textures.shape[1], 12 if surface < 6 else 30
    row, column = int((point[1] + 0.7 * point[2]) * scale) % size, int((point[0] + 0.7 * point[2]) * scale) % size
    return textures[surface, row, column, 0], textures[surface, row, column, 1], textures[surface, row, column, 2]


@compiled
def _direct(things: np.ndarray, lamps: np.ndarray, i: int, point: Vector, normal: Vector) -> float:
    """The light that a point gets from one random place on a source."""
    way = (
        lamps[i, 0] + lamps[i, 3] * random.uniform(-1, 1) - point[0],
        lamps[i, 1] + lamps[i, 4] * random.uniform(-1, 1) - point[1],
        lamps[i, 2] + lamps[i, 5] * random.uniform(-1, 1) - point[2],
    )
    distance, way = np.sqrt(_dot(way, way)), _unit(way)
    beam = max(-_dot(way, (lamps[i, 6], lamps[i, 7], lamps[i, 8])), 0.0) ** lamps[i, 9]
    strength = max(_dot(way, normal), 0.0) * beam / (distance**2 + 0.25)
    if strength:
        for thing in range(len(things)):
            if _meets(things, thing, point, way)[0] < distance:
                return 0.0
    return strength


@compiled
def _gather(world: tuple[np.ndarray, ...], start: Vector, way: Vector, lighting: np.ndarray) -> None:
    """Add what one path collects from each source to (sources, 3) `lighting`."""
    room, things, textures, lamps = world
    left = (1.0, 1.0, 1.0)
    for bounce in range(BOUNCES):
        distance, normal, surface = _first(room, things, start, way)
        start = _moved(_moved(start, way, distance), normal, 1e-3)
        if bounce:
            red, green, blue = _reflectance(textures, surface, start)
            left = left[0] * red, left[1] * green, left[2] * blue
        for lamp in range(len(lamps)):
            strength = _direct(things, lamps, lamp, start, normal)
            for channel in range(3):
                lighting[lamp, channel] += strength * left[channel]
        way = _unit(_moved(normal, _unit((random.gauss(0, 1), random.gauss(0, 1), random.gauss(0, 1))), 0.999))


@compiled
def _view(world: tuple[np.ndarray, ...], bulbs: np.ndarray, eye: Vector, rays: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each ray its reflectance, its noisy lighting, and the surface and normal that it meets."""
    room, things, textures, lamps = world
    reflectance, lighting = np.zeros((len(rays), 3)), np.zeros((len(rays), len(lamps), 3))
    places = np.zeros((len(rays), 4))
    for i in range(len(rays)):
        way = _unit((rays[i, 0], rays[i, 1], rays[i, 2]))
        distance, normal, surface = _first(room, things, eye, way)
        places[i] = (float(surface), *normal)
        if _first(room, bulbs, eye, way)[0] >= distance:
            reflectance[i] = _reflectance(textures, surface, _moved(eye, way, distance))
        for _ in range(PATHS):
            _gather(world, eye, way, lighting[i])
    return reflectance, lighting, places


def _packed(things: np.ndarray) -> np.ndarray:
    """Centre, half sizes, the cosine and sine of the turn, whether it is round, and a radius that holds it."""
    turn, radius = things[:, 6], np.linalg.norm(things[:, 3:6], axis=1)
    return np.column_stack([things[:, :6], np.cos(turn), np.sin(turn), things[:, 7], radius])


def _smoothed(lighting: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Averaged between neighbours on the same face, since a few paths leave much noise."""
    for step in (1, 1, 2):
        for axis in (0, 1):
            total, count = lighting.copy(), np.ones((*places.shape[:2], 1, 1))
            for shift in (-step, step):
                others = (np.arange(len(places)) + shift).clip(0, len(places) - 1)
                alike = (abs(places - places.take(others, axis)).sum(-1) < 0.6)[..., None, None]
                total += lighting.take(others, axis) * alike
                count += alike
            lighting = total / count
    return lighting


def traced(
    room: np.ndarray,
    things: np.ndarray,
    textures: np.ndarray,
    lamps: np.ndarray,
    eye: np.ndarray,
    target: np.ndarray,
    reach: float,
    side: int,
) -> tuple[np.ndarray, np.ndarray]:
    """(side, side, 3) reflectances, and (side, side, sources, 3) lighting. `reach` is the tangent of half the view."""
    ahead = (target - eye) / np.linalg.norm(target - eye)
    right = np.cross([0, 1, 0], ahead)
    steps = np.linspace(-reach, reach, side)
    rays = ahead + steps[:, None, None] * np.cross(right, ahead) + steps[:, None] * right
    bulbs = _packed(np.column_stack([lamps[:, :6], np.zeros(len(lamps)), np.ptp(lamps[:, 3:6], axis=1) == 0]))
    view = _view((room, _packed(things), textures, lamps), bulbs, tuple(eye), rays.reshape(-1, 3))
    reflectance, lighting, places = (part.reshape(side, side, *part.shape[1:]) for part in view)
    return reflectance, _smoothed(np.float32(lighting), np.float32(places))
