"""How many workers and threads to start."""


def usable_cores() -> int:
    """The cores that this process may really use, given its affinity and container quota."""
    from loky import cpu_count

    return int(cpu_count())
