"""Models that propose chit-chat."""
