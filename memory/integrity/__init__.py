"""Compares the notes in the database with what the chain says of them."""
