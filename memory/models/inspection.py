"""Explanations and recall checks."""
