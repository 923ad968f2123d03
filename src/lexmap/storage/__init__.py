"""Stored things are plain folders: `lexmap.json`, arrays and tables."""
