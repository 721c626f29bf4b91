"""The recall inspector, its lesson, and the checks that are saved from it."""
