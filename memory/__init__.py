"""Spaces, notes, search, recall and the tools that agents call."""
