"""Recall, as small stages. `pipeline` runs them in order."""
