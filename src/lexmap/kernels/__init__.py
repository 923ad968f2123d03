"""Numba only: arrays in, arrays out. No files, options or printing."""
