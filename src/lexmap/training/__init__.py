"""A file per method, and one driver for threads, schedule, progress and checkpoints."""
