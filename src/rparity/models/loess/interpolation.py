"""Interpolation between the fits at a tree's vertices."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.models.loess.kd_tree import BoxTree, IntervalTree, Tree

_ENDS = np.array([[0], [1]])

#: A rectangle's corners, indexed by the axis across an edge, the edge's side, and its end.
_EDGE_CORNERS = np.array([[[0, 1], [2, 3]], [[0, 2], [1, 3]]])[..., None]
_ALONG = np.array([1, 0]).reshape(2, 1, 1, 1)
_INWARD = np.array([[1.0], [-1.0]])


class Stencil(NamedTuple):
    """The surface at some points, as weighted sums of the values and slopes at a few vertices."""

    #: Slots x points; slots x 1 if the points all draw on the same vertices.
    vertices: IntArray
    #: (Value, then each slope) x slots x points.
    weights: FloatArray

    def apply(self, coefficients: FloatArray) -> FloatArray:
        """The surface whose vertices have these values and slopes."""
        terms = coefficients.take(self.vertices, axis=1)
        if terms.shape[2] == 1:
            return terms.ravel() @ self.weights.reshape(terms.size, -1)
        terms *= self.weights
        return np.add.reduce(terms, axis=(0, 1))


def slots(d: int) -> int:
    """How many vertices a point draws on: its leaf's corners, and in a plane its edges' ends."""
    return 12 if d == 2 else 2**d


def hermite(z: FloatArray, low: FloatArray, high: FloatArray) -> FloatArray:
    """The cubic Hermite weights at `z`: (of the value, of the slope) x (at `low`, at `high`)."""
    past, length = z - low, high - low
    t = past / length
    rest = 1.0 - t
    both = t * rest
    bend = (rest - t) * both
    weights = np.empty((2, 2, *t.shape))
    np.add(rest, bend, out=weights[0, 0])
    np.subtract(t, bend, out=weights[0, 1])
    both *= length
    np.multiply(both, rest, out=weights[1, 0])
    np.subtract(weights[1, 0], both, out=weights[1, 1])
    return weights


def interval_stencil(knots: FloatArray, leaf: IntArray, z: FloatArray) -> Stencil:
    """The stencil of points `z` that lie between `knots[leaf]` and the next knot."""
    ends = leaf + _ENDS
    bounds = knots[ends]
    return Stencil(ends, hermite(z, bounds[0], bounds[1]))


def leaf_stencils(tree: IntervalTree, x: FloatArray, most: int) -> Iterator[tuple[slice, Stencil]]:
    """The stencils of a sorted `x`, in runs of at most `most` points that lie in one leaf."""
    knots = tree.vertices[0]
    for leaf, (start, stop) in enumerate(pairwise(x.searchsorted(knots, side="right").tolist())):
        for first in range(start, stop, most):
            run = slice(first, min(first + most, stop))
            yield run, interval_stencil(knots, np.array([leaf]), x[run])


def stencil(tree: Tree, points: FloatArray) -> Stencil:
    """The stencil of `points` (axes x points), which lie in the tree's box."""
    leaf = tree.locate(points)
    if isinstance(tree, IntervalTree):
        return interval_stencil(tree.vertices[0], leaf, points[0])
    d, count = points.shape
    corners = tree.corners.take(leaf, axis=1)
    low, high = tree.vertices.take(corners[0], axis=1), tree.vertices.take(corners[-1], axis=1)
    by_axis = hermite(points, low, high)
    # Each slope takes the slope weights on its own axis, and the value weights on the others.
    is_slope = np.eye(d, d + 1, 1, dtype=np.intp)
    weights = by_axis[is_slope[0], :, 0]
    for axis in range(1, d):
        factor = by_axis[is_slope[axis], None, :, axis]
        weights = (weights[:, :, None] * factor).reshape(d + 1, -1, count)
    if d > 2:
        return Stencil(corners, weights)
    ends, edge_weights = _edges(tree, points, corners, low, high, by_axis)
    return Stencil(np.concatenate([corners, ends]), np.concatenate([-weights, edge_weights], 1))


def _edges(
    tree: BoxTree,
    points: FloatArray,
    corners: IntArray,
    low: FloatArray,
    high: FloatArray,
    by_axis: FloatArray,
) -> Stencil:
    """The curves across a rectangle between opposite edges, which keep the surface continuous.

    Each edge counts only along the segment that it shares with the leaf on its other side.
    """
    count = points.shape[1]
    beyond = np.empty((2, 2, 2, count))
    beyond[0, 1], beyond[1, 0] = points
    for axis in range(2):
        beyond[axis, axis] = low[axis], np.nextafter(high[axis], np.inf)
    neighbours = tree.locate(beyond.reshape(2, -1)).reshape(2, 2, 1, count)
    own = corners[_EDGE_CORNERS[..., 0]]
    theirs = tree.corners.take(_EDGE_CORNERS[:, ::-1] * tree.corners.shape[1] + neighbours)
    along = _ALONG * tree.vertices.shape[1]
    inner = (tree.vertices.take(along + theirs) - tree.vertices.take(along + own)) * _INWARD > 0
    ends = np.where(inner, theirs, own)

    bounds = tree.vertices.take(along + ends)
    value, slope = hermite(points[::-1, None], bounds[:, :, 0], bounds[:, :, 1]).transpose(
        0, 2, 3, 1, 4
    )
    across_value, across_slope = by_axis.transpose(0, 2, 1, 3)[:, :, :, None]
    weights = np.empty((3, 2, 2, 2, count))
    np.multiply(across_value, value, out=weights[0])
    for axis in range(2):
        np.multiply(across_slope[axis], value[axis], out=weights[1 + axis, axis])
        np.multiply(across_value[axis], slope[axis], out=weights[2 - axis, axis])
    return Stencil(ends.reshape(8, count), weights.reshape(3, 8, count))
