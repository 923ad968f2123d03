"""Keys and their vectors: queries and other tools' formats."""
