"""R's k-d tree, at whose vertices the default surface is fitted."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import product
from typing import Any

import numpy as np

from rparity.arrays import FloatArray, IntArray

#: R has room for as many cells, and as many vertices, as there are rows, but at least this many.
LEAST_ROOM = 200


def outer_box(low: Any, high: Any) -> tuple[Any, Any]:
    """The range of the data, as numbers or arrays, widened as in R by 0.5% at each end."""
    larger: Any = max if type(low) is float else np.maximum
    margin = 0.005 * larger(high - low, 1e-10 * larger(-low, high) + 1e-30)
    return low - margin, high + margin


def median_cuts(
    x: FloatArray,
    cells: list[tuple[int, int, float, float]],
    leaf_size: int,
    boxes: BoxTree | None = None,
) -> tuple[list[int], list[int]]:
    """Cut `cells` breadth first, until none that can be cut holds more than `leaf_size` rows.

    A cell is a sorted run `x[start:stop]` and its two bounds. With several predictors, `boxes`
    chooses each cell's axis. Each cut gives the position of the first row above it, and the size
    of the cell that it divided.
    """
    values: Any = x.data  # Indexing a memoryview gives plain floats, without a copy.
    positions, sizes = [], []
    cells = [cell for cell in cells if cell[1] - cell[0] > leaf_size]
    for start, stop, low, high in cells:
        if boxes:
            low, high = boxes.sort_cell(start, stop)
        position = (start + stop + 1) >> 1
        cut = values[position - 1]
        if position < stop and values[position] == cut:
            # Ties stay together: move to the nearer end of their run, unless the cell ends there.
            above = bisect_right(values, cut, position, stop)
            below = bisect_left(values, cut, start, position)
            nearer = above if above - position <= position - below else below
            if start < nearer < stop:
                position, cut = nearer, values[nearer - 1]
        if low < cut < high:
            if boxes and not boxes.divide(start, position, stop, cut):
                break
            positions.append(position)
            sizes.append(stop - start)
            if position - start > leaf_size:
                cells.append((start, position, low, cut))
            if stop - position > leaf_size:
                cells.append((position, stop, cut, high))
    return positions, sizes


class IntervalTree:
    """The tree of one sorted predictor. Leaf k lies between vertices k and k + 1."""

    def __init__(self, x: FloatArray, leaf_size: int) -> None:
        low, high = outer_box(x.item(0), x.item(-1))
        positions, _ = median_cuts(x, [(0, len(x), low, high)], leaf_size)
        # Each cut adds two cells, and those that R has no room for come last.
        del positions[(max(LEAST_ROOM, len(x)) - 1) // 2 :]
        values = x.data
        cuts = [values[position - 1] for position in sorted(positions)]
        self.vertices: FloatArray = np.array([[low, *cuts, high]])

    def locate(self, points: FloatArray) -> IntArray:
        """The leaf of each point (1 x points). A point on a cut belongs to the lower side."""
        return self.vertices[0, 1:-1].searchsorted(points[0])


class BoxTree:
    """The tree of two or more predictors `x`, of which the first `d_smooth` may be cut.

    `vertices` is axes x vertices. `corners` is corners x cells, and holds vertex numbers; a
    corner's own number has one bit an axis, the first axis highest, set at the upper end.
    """

    def __init__(self, x: FloatArray, d_smooth: int, leaf_size: int) -> None:
        n, self._leaf_size = x.shape[1], leaf_size
        low, high = outer_box(x.min(axis=1), x.max(axis=1))
        self._boxes = boxes = [list(zip(low.tolist(), high.tolist(), strict=True))]
        self._found, self._sorted = dict.fromkeys(product(*boxes[0])), np.empty(n)
        #: The cells that wait for a cut, by their run of rows: number, depth and points.
        self._waiting = {(0, n): (0, 0, x[:d_smooth])}
        self._cuts: dict[int, tuple[int, float, int]] = {}
        self._depth = 0
        median_cuts(self._sorted, [(0, n, 0.0, 0.0)], leaf_size, self)

        number = {vertex: k for k, vertex in enumerate(self._found)}
        self.vertices: FloatArray = np.array(list(number)).T.copy()
        corners = [[number[corner] for corner in product(*box)] for box in boxes]
        self.corners: IntArray = np.array(corners).T.copy()
        # A leaf is its own lower child and has no upper one, so a descent may go on past it.
        steps = [self._cuts.get(cell, (0, np.inf, cell)) for cell in range(len(boxes))]
        self._axes, self._values, self._lower = map(np.array, zip(*steps, strict=True))
        del self._boxes, self._found, self._sorted, self._waiting, self._cuts

    def sort_cell(self, start: int, stop: int) -> tuple[float, ...]:
        """Sort a cell along the axis on which its points spread most, and give its bounds there."""
        cell, _, points = self._waiting[start, stop]
        ordered = np.sort(points)
        self._axis = int((ordered[:, -1] - ordered[:, 0]).argmax())
        self._sorted[start:stop] = ordered[self._axis]
        return self._boxes[cell][self._axis]

    def divide(self, start: int, position: int, stop: int, cut: float) -> bool:
        """Cut the cell that was sorted last, if R has room for its children and new vertices."""
        cell, depth, points = self._waiting.pop((start, stop))
        axis, box, lower = self._axis, self._boxes[cell], len(self._boxes)
        before, (low, high), after = box[:axis], box[axis], box[axis + 1 :]
        needed = max(lower + 2, len(self._found) + 2 ** (len(box) - 1))
        if needed > max(LEAST_ROOM, len(self._sorted)):
            return False
        self._cuts[cell], self._depth = (axis, cut, lower), depth + 1
        self._found.update(dict.fromkeys(product(*before, (cut,), *after)))
        self._boxes += [*before, (low, cut), *after], [*before, (cut, high), *after]
        if max(position - start, stop - position) > self._leaf_size:
            is_lower = points[axis] <= cut
            if np.count_nonzero(is_lower) != position - start:
                # R divides these ties by the order of the rows; we, by their other coordinates.
                points = points.take(np.lexsort((*points[::-1], points[axis])), axis=1)
                is_lower = np.arange(start, stop) < position
            self._waiting[start, position] = lower, depth + 1, points.compress(is_lower, axis=1)
            self._waiting[position, stop] = lower + 1, depth + 1, points.compress(~is_lower, axis=1)
        return True

    def locate(self, points: FloatArray) -> IntArray:
        """The leaf of each point (axes x points). A point on a cut belongs to the lower side."""
        count = points.shape[1]
        flat, first, axis_start = points.ravel(), np.arange(count), self._axes * count
        cell = np.zeros(count, dtype=np.intp)
        for _ in range(self._depth):
            cell = self._lower[cell] + (flat[axis_start[cell] + first] > self._values[cell])
        return cell


Tree = IntervalTree | BoxTree
