"""Text read once: building, storing and counting."""
