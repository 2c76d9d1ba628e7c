"""Tournaments and the ladder: matches that count towards a table."""
