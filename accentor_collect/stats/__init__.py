"""Figures computed from plain records."""
