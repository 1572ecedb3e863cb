"""Watching for trouble, and telling the owners."""
