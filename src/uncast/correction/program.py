"""A `Transform` as plain numbers and tables, and the way to run one in NumPy."""

from typing import NamedTuple

import numpy as np

from uncast.core import resampling
from uncast.correction import arithmetic, tables
from uncast.correction.arithmetic import NEIGHBOURS
from uncast.correction.transform import Transform

NO_GAINS, EASED, EXACT, KEEPING_HIGHLIGHTS = range(4)


class Program(NamedTuple):
    """A step that is absent has an empty table, so that one compiled kernel serves every program."""

    scaling: int
    ceiling: np.float32
    matrix: np.ndarray
    curves: np.ndarray
    lattice: tables.Lattice


class GainRows(NamedTuple):
    """A map, interpolated across the image already. It is interpolated downwards as it is used."""

    rows: np.ndarray
    """(h, 3, width)"""
    pairs: np.ndarray
    """(height, 2): the two of `rows` between which each row of the image lies."""
    shares: np.ndarray
    """(height,): how far towards the second."""


class Scales(NamedTuple):
    """fraction = clip(value * to_fraction - black, 0, top), and result = clip(fraction, 0, ceiling) * span + floor."""

    to_fraction: np.float32
    black: np.float32
    top: np.float32
    is_clipped: bool
    """False for integers that use their whole range, which need only the first product."""
    span: np.float32
    floor: np.float32
    """For integers it holds a half more, so that dropping the fraction rounds."""


def program_of(transform: Transform) -> Program:
    if transform.gains is None:
        scaling = NO_GAINS
    elif transform.is_eased:
        scaling = EASED
    else:
        scaling = KEEPING_HIGHLIGHTS if transform.keeps_highlights else EXACT
    matrix = np.zeros((0, 3)) if transform.matrix is None else transform.matrix
    curves = tables.curves_of(transform.curves) if transform.curves else tables.NO_CURVES
    lattice = tables.lattice_of(transform) if transform.function else tables.NO_LATTICE
    return Program(scaling, np.float32(transform.ceiling), np.ascontiguousarray(matrix, np.float32), curves, lattice)


def gain_rows(gains: np.ndarray | None, height: int, width: int) -> GainRows:
    if gains is None:
        return GainRows(np.zeros((0, 3, 0), np.float32), np.zeros((0, 2), np.intp), np.zeros(0, np.float32))
    pairs, weights = resampling.bilinear_taps(len(gains), height)
    return GainRows(resampling.widened(gains, width), pairs, weights[:, 1].astype(np.float32))


def run(program: Program, scales: Scales, gains: GainRows, pixels: np.ndarray, out: np.ndarray, top: int) -> None:
    """Fill `out` from `pixels`, a band that starts at row `top`. `kernel.run` gives the same bits, only sooner."""
    with np.errstate(over="ignore"):
        planes = np.moveaxis(pixels, 2, 0).astype(np.float32, order="C") * scales.to_fraction
    if scales.is_clipped:
        planes = np.fmin(np.fmax(planes - scales.black, 0), scales.top)
    if program.scaling != NO_GAINS:
        planes = _scaled(program, planes, _gain_planes(gains, slice(top, top + len(pixels))))
    if program.matrix.size:
        planes = np.array([arithmetic.mixed(row, *planes) for row in program.matrix]).clip(0, 1)
    for curve, plane in zip(program.curves, planes, strict=True):
        if curve.size:
            cell, share = arithmetic.place(np.sqrt(plane.clip(0, 1)) * tables.CURVE_REACH)
            ends = curve.take(cell.astype(np.intp), axis=0)
            plane[...] = arithmetic.between(ends[..., 0], ends[..., 1], share)
    if program.lattice.corners.size:
        _add_lattice(program.lattice, planes)
    for channel, plane in enumerate(planes):
        out[..., channel] = plane.clip(0, program.ceiling) * scales.span + scales.floor


def _gain_planes(gains: GainRows, band: slice) -> np.ndarray:
    if len(gains.rows) == 1:
        return gains.rows.swapaxes(0, 1)
    above, below = (gains.rows[indices].swapaxes(0, 1) for indices in gains.pairs[band].T)
    return arithmetic.between(above, below, gains.shares[band, None])


def _scaled(program: Program, planes: np.ndarray, gains: np.ndarray) -> np.ndarray:
    if program.scaling == EASED:
        return arithmetic.eased(planes, gains)
    scaled, neighbours = planes * gains, list(NEIGHBOURS)
    if program.scaling == KEEPING_HIGHLIGHTS and planes.max() > arithmetic.TRUSTED:
        scaled = arithmetic.highlight_kept(planes, scaled, planes[neighbours], scaled[neighbours])
    return scaled.clip(0, program.ceiling)


def _add_lattice(lattice: tables.Lattice, planes: np.ndarray) -> None:
    cells, shares = arithmetic.place(arithmetic.crowded(planes, lattice.reach))
    corners = lattice.corners.take(arithmetic.tetrahedron(cells, shares, lattice.side), axis=0)
    corners, weights = np.moveaxis(corners, -1, 0).copy(), arithmetic.corner_weights(*shares)
    for channel, plane in enumerate(planes):
        plane += arithmetic.blended(corners, weights, channel) * lattice.scale[channel]
