"""Plain text, from files and from the records of JSON Lines and CSV."""
