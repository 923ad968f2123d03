"""Geometry of the Poincaré ball."""

import numpy as np


def points_at(directions: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """float64 points in these directions, at these distances from the centre."""
    directions = np.asarray(directions, np.float64)
    lengths = np.linalg.norm(directions, axis=-1, keepdims=True)
    return directions / lengths * np.tanh(np.asarray(depths, np.float64) / 2)[..., None]


def depths_of(points: np.ndarray) -> np.ndarray:
    """The distance of each point from the centre."""
    return 2 * np.arctanh(np.linalg.norm(points, axis=-1))


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The distance between points, which broadcast against each other."""
    room = (1 - _squared(a)) * (1 - _squared(b))
    return 2 * np.arcsinh(np.sqrt(_squared(a - b) / room))


def _squared(points: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", points, points)
