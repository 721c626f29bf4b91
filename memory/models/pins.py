"""Pinned context."""
