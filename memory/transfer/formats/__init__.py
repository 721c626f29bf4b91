"""Readers of file formats. They take bytes or text, and touch neither disk nor database."""
