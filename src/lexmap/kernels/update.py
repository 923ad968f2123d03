"""The one update step of negative sampling, which serves skip-gram, CBOW and fastText.

All rows lie in one flat array of weights, `width` floats apart, and are named by their offsets.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from lexmap.kernels.jit import LANES, helper
from lexmap.kernels.simd import Vector, clamp, fma, lane, load, splat, store, sums

BLOCK = 6
"""Targets in one step: with two inputs, as many as sixteen registers hold."""

Block: TypeAlias = Any
"""A tuple with an offset or a vector for each target of a step."""

# A load at LANES - n gives ones in the first n lanes.
_ONES_THEN_ZEROS = np.repeat(np.array([1, 0], np.float32), LANES)


@helper
def update(
    weights: np.ndarray,
    width: int,
    first: int,
    second: int | None,
    has_second: bool,
    targets: tuple[np.ndarray, int, int],
    rate: float,
    wants_loss: bool,
) -> float:
    """Teach one or two input rows to tell the first of a range of targets from the rest.

    Two inputs share each load of a target. A `second` of None compiles that half away, and a
    false `has_second` only masks it. Every change is added to what the row holds by then, so a
    row may occur twice. Targets are read in whole blocks, so they must be padded.
    """
    offsets, begin, end = targets
    loss = 0.0
    labels = load(_ONES_THEN_ZEROS, LANES - 1)
    for at in range(begin, end, BLOCK):
        rows = _read_block(offsets, at)
        mask = load(_ONES_THEN_ZEROS, LANES - min(end - at, BLOCK))
        zero = splat(0.0)
        dots = other_dots = (zero, zero, zero, zero, zero, zero)
        for j in range(0, width, LANES):
            block = _load_block(weights, rows, j)
            dots = _add_scaled(load(weights, first + j), block, dots)
            if second is not None:
                other_dots = _add_scaled(load(weights, second + j), block, other_dots)
        errors = (labels - _sigmoid(sums(dots))) * mask
        other_errors = (labels - _sigmoid(sums(other_dots))) * (mask * splat(has_second))
        steps, other_steps = _spread(errors * splat(rate)), _spread(other_errors * splat(rate))
        for j in range(0, width, LANES):
            block = _load_block(weights, rows, j)
            x = load(weights, first + j)
            y = zero if second is None else load(weights, second + j)
            store(weights, first + j, _add_mixture(steps, block, x))
            if second is not None:
                latest = load(weights, second + j)
                store(weights, second + j, _add_mixture(other_steps, block, latest))
            for k in range(BLOCK):
                target = fma(x, steps[k], load(weights, rows[k] + j))
                if second is not None:
                    target = fma(y, other_steps[k], target)
                store(weights, rows[k] + j, target)
        if wants_loss:
            loss += _log_loss(errors) + (0.0 if second is None else _log_loss(other_errors))
        labels = zero
    return loss


@helper
def _log_loss(errors: Vector) -> float:
    likelihood = 1.0
    for k in range(BLOCK):
        likelihood *= 1.0 - abs(lane(errors, k))
    return -math.log(likelihood)


@helper
def _read_block(targets: np.ndarray, at: int) -> Block:
    block = targets[np.uint64(at) :]
    return block[0], block[1], block[2], block[3], block[4], block[5]


@helper
def _sigmoid(x: Vector) -> Vector:
    """1/2 + tanh(x/2)/2, with a rational tanh that is within 0.001."""
    half = clamp(x * splat(0.5), splat(-3.6), splat(3.6))
    square = half * half
    top = half * fma(square + splat(105.0), square, splat(945.0))
    bottom = fma(fma(square, splat(15.0), splat(420.0)), square, splat(945.0))
    return fma(top / bottom, splat(0.5), splat(0.5))


@helper
def _load_block(weights: np.ndarray, rows: Block, j: int) -> Block:
    return (
        load(weights, rows[0] + j),
        load(weights, rows[1] + j),
        load(weights, rows[2] + j),
        load(weights, rows[3] + j),
        load(weights, rows[4] + j),
        load(weights, rows[5] + j),
    )


@helper
def _add_scaled(x: Vector, scales: Block, onto: Block) -> Block:
    return (
        fma(x, scales[0], onto[0]),
        fma(x, scales[1], onto[1]),
        fma(x, scales[2], onto[2]),
        fma(x, scales[3], onto[3]),
        fma(x, scales[4], onto[4]),
        fma(x, scales[5], onto[5]),
    )


@helper
def _add_mixture(scales: Block, vectors: Block, onto: Vector) -> Vector:
    for k in range(BLOCK):
        onto = fma(scales[k], vectors[k], onto)
    return onto


@helper
def _spread(values: Vector) -> Block:
    return (
        splat(lane(values, 0)),
        splat(lane(values, 1)),
        splat(lane(values, 2)),
        splat(lane(values, 3)),
        splat(lane(values, 4)),
        splat(lane(values, 5)),
    )
