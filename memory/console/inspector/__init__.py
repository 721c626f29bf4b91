"""The recall inspector, its lesson, and the checks that are saved from it."""

from memory.console.inspector import checks, lesson, notes

__all__ = ["checks", "lesson", "notes"]
