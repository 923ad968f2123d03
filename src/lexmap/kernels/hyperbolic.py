"""Riemannian SGD in hyperbolic space, in polar coordinates.

A point is a unit direction and a height, e to the power of its depth r. Then

    cosh(distance) = cosh(r - r') + sinh(r) sinh(r') |direction - direction'|² / 2

has no difference of nearly equal numbers, so float32 holds up at the edge of the ball.

A node is visited with all its edges at once, which share their negatives. Half of those are its
rivals, the nearest unlinked nodes found so far: random nodes are nearly always far away already.
"""

from typing import NamedTuple

import numpy as np

from lexmap.kernels.jit import LANES, helper, hot_kernel
from lexmap.kernels.sampling import below, random_bits
from lexmap.kernels.simd import fma, load, prefetch, splat, store, total

SHALLOWEST, DEEPEST = 0.05, 15.0
"""Deeper than this, float32 directions could not tell neighbours apart."""
NEGLIGIBLE = np.float32(0.01)
"""A point whose slope is smaller is not moved."""

_LOWEST, _HIGHEST = np.float32(np.exp(SHALLOWEST)), np.float32(np.exp(DEEPEST))
_ZERO, _HALF, _ONE, _TWO = map(np.float32, (0, 0.5, 1, 2))
_TINY, _FAR = np.float32(1e-20), np.float32(1e30)
_LEAST_ODDS, _MOST_ODDS = np.float32(1e-4), np.float32(1e4)
_LEAST_SINH = np.float32(1e-3)
_HEADROOM, _ORDER_FORCE = np.float32(1.1), np.float32(2)


class Edges(NamedTuple):
    """Each node's edges, heaviest first, and the nodes whose edges lead to it."""

    offsets: np.ndarray
    targets: np.ndarray
    shares: np.ndarray
    """Each weight, divided by that of the node's heaviest edge."""
    source_offsets: np.ndarray
    sources: np.ndarray


class Points(NamedTuple):
    directions: np.ndarray
    """Flat, with rows that fill whole vectors."""
    heights: np.ndarray
    mobility: np.ndarray
    """Scales a node's steps, as a hub is moved many times in an epoch."""
    standing: np.ndarray
    """A target belongs nearer the centre than the node, unless its standing is lower."""
    rivals: np.ndarray


class Visit(NamedTuple):
    """A thread's notes on the nodes that one is compared with: negatives, and then targets."""

    is_picked: np.ndarray
    pull: np.ndarray
    picks: np.ndarray
    gaps: np.ndarray
    """Squared differences of direction."""
    heights: np.ndarray
    sinhs: np.ndarray
    exps: np.ndarray
    """The sinh and the exponential of each distance."""
    slopes: np.ndarray
    """How fast the loss grows with each distance, up to a constant."""


@hot_kernel
def visit_nodes(
    nodes: np.ndarray,
    edges: Edges,
    points: Points,
    visit: Visit,
    negatives: int,
    squarings: int,
    turn_rate: np.float32,
    depth_rate: np.float32,
    seed: int,
) -> tuple[float, int]:
    """Take a step for each node, which must have an edge. Returns the loss, and the edges used."""
    loss, used = 0.0, 0
    for number, node in enumerate(nodes):
        size = _pick(node, edges, points, visit, negatives, random_bits(seed, number))
        _measure(node, points, visit, size)
        _keep_rivals(node, points, visit, negatives, number + (seed & 0xFFFF))
        loss += float(_find_slopes(visit, negatives, size, squarings))
        _move(node, points, visit, negatives, size, turn_rate, depth_rate)
        used += size - negatives
    return loss, used


@hot_kernel
def keep_order(later: np.ndarray, earlier: np.ndarray, heights: np.ndarray, ratio: float) -> None:
    """Move each node beyond its prerequisites, given edges in topological order."""
    for edge in range(len(later)):
        heights[later[edge]] = max(heights[later[edge]], heights[earlier[edge]] * ratio)


@helper
def _pick(
    node: int, edges: Edges, points: Points, visit: Visit, negatives: int, seed: np.uint64
) -> int:
    """Fill in the picks, with the node itself for a negative that cannot be used."""
    picks, is_picked, rivals = visit.picks, visit.is_picked, points.rivals
    # An edge counts in proportion to its weight, and is otherwise fair game as a negative.
    least_share = np.float32(below(seed, 1 << 20) / (1 << 20))
    size = negatives
    for edge in range(edges.offsets[node], edges.offsets[node + 1]):
        if edges.shares[edge] <= least_share:
            break
        picks[size] = edges.targets[edge]
        is_picked[picks[size]] = True
        size += 1
    is_picked[node] = True
    kept = rivals.shape[1]
    for slot in range(negatives):
        bits = random_bits(int(seed), slot)
        other_bits = bits << np.uint64(32)
        target = picks[negatives + below(other_bits, size - negatives)]
        if slot < kept:
            pick = rivals[node, slot]
        elif (slot - kept) % 4 == 0:
            pick = np.uint32(below(bits, len(rivals)))
        elif (slot - kept) % 4 == 1:
            pick = rivals[picks[below(other_bits, kept)], below(bits, kept)]
        elif (slot - kept) % 4 == 2:
            pick = rivals[target, below(bits, kept)]
        else:
            first = edges.source_offsets[target]
            pick = edges.sources[first + below(bits, edges.source_offsets[target + 1] - first)]
        picks[slot] = node if is_picked[pick] else pick
        is_picked[pick] = True
        prefetch(points.directions, pick * len(visit.pull))
    for slot in range(size):
        is_picked[picks[slot]] = False
    is_picked[node] = False
    return size


@helper
def _measure(node: int, points: Points, visit: Visit, size: int) -> None:
    directions, width = points.directions, len(visit.pull)
    for slot in range(size):
        pick, squares = visit.picks[slot], splat(0)
        for at in range(0, width, LANES):
            gap = load(directions, node * width + at) - load(directions, pick * width + at)
            squares = fma(gap, gap, squares)
        visit.gaps[slot], visit.heights[slot] = total(squares), points.heights[pick]
    own = points.heights[node]
    for slot in range(size):
        other = visit.heights[slot]
        rise = (own - other) * (own - other) * (_HALF / own) * (_ONE / other)
        excess = rise + _HALF * _sinh(own) * _sinh(other) * visit.gaps[slot]
        visit.sinhs[slot] = np.sqrt(excess * (excess + _TWO)) + _LEAST_SINH
        visit.exps[slot] = _FAR if visit.picks[slot] == node else _ONE + excess + visit.sinhs[slot]


@helper
def _keep_rivals(node: int, points: Points, visit: Visit, negatives: int, turn: int) -> None:
    """Each fresh negative challenges one rival for its place."""
    kept = points.rivals.shape[1]
    rival = turn % kept
    for slot in range(kept, negatives):
        if visit.exps[slot] < visit.exps[rival]:
            points.rivals[node, rival] = visit.picks[slot]
        rival = rival + 1 if rival + 1 < kept else 0
    if kept == negatives:
        points.rivals[node, rival] = below(random_bits(turn, node), len(points.rivals))


@helper
def _find_slopes(visit: Visit, negatives: int, size: int, squarings: int) -> np.float32:
    """Each target's softmax against the negatives, over distances times -2 ** squarings."""
    odds = visit.slopes
    nearest = _FAR
    for slot in range(negatives):
        nearest = min(nearest, visit.exps[slot])
    for slot in range(size):
        ratio = min(max(nearest / visit.exps[slot], _LEAST_ODDS), _MOST_ODDS)
        odds[slot] = _ZERO if visit.exps[slot] == _FAR else ratio
    for _ in range(squarings):
        for slot in range(size):
            odds[slot] *= odds[slot]
    against = push = loss = _ZERO
    for slot in range(negatives):
        against += odds[slot]
    for slot in range(negatives, size):
        unit = _ONE / (odds[slot] + against)
        loss -= np.log(odds[slot] * unit)
        visit.slopes[slot] = against * unit
        push += unit
    for slot in range(negatives):
        visit.slopes[slot] = -push * odds[slot]
    return loss


@helper
def _move(
    node: int,
    points: Points,
    visit: Visit,
    negatives: int,
    size: int,
    turn_rate: np.float32,
    depth_rate: np.float32,
) -> None:
    directions, pull, width = points.directions, visit.pull, len(visit.pull)
    own, standing = points.heights[node], points.standing
    own_sinh = _sinh(own)
    strain = stiffness = sinking = _ZERO
    for slot in range(negatives, size):
        strain += visit.slopes[slot]
        stiffness += own_sinh * _sinh(visit.heights[slot]) / (visit.sinhs[slot] + _ONE)
    restraint = _ONE / np.sqrt(max(strain, _ONE))
    for at in range(0, width, LANES):
        store(pull, at, splat(0))

    for slot in range(size):
        pick, other = visit.picks[slot], visit.heights[slot]
        is_too_deep = slot >= negatives and other * _HEADROOM > own
        swap = _ORDER_FORCE if is_too_deep and standing[pick] >= standing[node] else _ZERO
        if abs(visit.slopes[slot]) < NEGLIGIBLE and swap == 0:
            continue
        force, other_sinh = visit.slopes[slot] * restraint / visit.sinhs[slot], _sinh(other)
        rise, half_gap = _HALF * (own / other - other / own), _HALF * visit.gaps[slot]
        sinking += swap - force * ((own - own_sinh) * other_sinh * half_gap + rise)
        lifting = swap + force * ((other - other_sinh) * own_sinh * half_gap - rise)
        mobility = points.mobility[pick]
        points.heights[pick] = _deepened(other, -depth_rate * mobility * lifting)

        turn = splat(_limited(turn_rate * mobility * force * own_sinh / other_sinh))
        tug, squares = splat(force * own_sinh * other_sinh), splat(0)
        for at in range(0, width, LANES):
            direction = load(directions, pick * width + at)
            gap = direction - load(directions, node * width + at)
            store(pull, at, fma(tug, gap, load(pull, at)))
            direction = direction - turn * gap
            store(directions, pick * width + at, direction)
            squares = fma(direction, direction, squares)
        _rescale(directions, pick * width, width, total(squares))

    mobility = points.mobility[node]
    points.heights[node] = _deepened(own, depth_rate * mobility * sinking)
    _turn(directions, node * width, pull, turn_rate * mobility, stiffness)


@helper
def _turn(
    directions: np.ndarray, start: int, pull: np.ndarray, rate: np.float32, stiffness: np.float32
) -> None:
    """Turn at the scale of the angles to the node's targets.

    At its own depth's scale, a misplaced leaf would take exponentially long to get home.
    """
    width, squares = len(pull), splat(0)
    for at in range(0, width, LANES):
        squares = fma(load(pull, at), load(pull, at), squares)
    step = splat(min(rate / stiffness, _HALF / np.sqrt(total(squares) * stiffness + _TINY)))
    squares = splat(0)
    for at in range(0, width, LANES):
        direction = fma(step, load(pull, at), load(directions, start + at))
        store(directions, start + at, direction)
        squares = fma(direction, direction, squares)
    _rescale(directions, start, width, total(squares))


@helper
def _rescale(directions: np.ndarray, start: int, width: int, squared_length: np.float32) -> None:
    factor = splat(_ONE / np.sqrt(squared_length + _TINY))
    for at in range(start, start + width, LANES):
        store(directions, at, load(directions, at) * factor)


@helper
def _sinh(height: np.float32) -> np.float32:
    return _HALF * (height - _ONE / height)


@helper
def _limited(step: np.float32) -> np.float32:
    return min(max(step, -_HALF), _HALF)


@helper
def _deepened(height: np.float32, step: np.float32) -> np.float32:
    step = _limited(step)
    return min(max(height * (_ONE + step * (_ONE + _HALF * step)), _LOWEST), _HIGHEST)
