"""Fixtures for SQLite and a real PostgreSQL."""
