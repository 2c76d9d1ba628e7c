"""In-process matches and the statistics of their results."""
