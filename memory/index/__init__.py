"""Embeddings, and the in-memory index that each server derives from the database."""
