"""Pinned context: the notes that an agent loads up front."""
