"""Topic lists, aliases, senses, finding mentions and choosing articles."""
