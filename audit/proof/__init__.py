"""Hashes, proofs and the verifier. Nothing here needs Django, a database or a network."""
