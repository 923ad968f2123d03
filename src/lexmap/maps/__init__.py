"""Projection, the page, figures and the server."""
