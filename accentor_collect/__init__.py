"""Collect chit-chat for task-oriented dialogues."""
