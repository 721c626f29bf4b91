"""The two logs: the hash chain, and the retrieval audit. Both store IDs and names by value."""
