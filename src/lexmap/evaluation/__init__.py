"""Scores for models and hierarchies."""
