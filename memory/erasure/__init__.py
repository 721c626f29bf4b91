"""Removes notes, and every trace of them, for good."""
