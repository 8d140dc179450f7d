"""The annotation app and its dashboard."""
