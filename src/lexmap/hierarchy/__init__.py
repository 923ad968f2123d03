"""Hyperbolic embedding, prerequisites and learning paths."""
