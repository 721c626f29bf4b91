"""The egress check: whether a recall's text may leave, and in what form."""
