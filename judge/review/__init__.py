"""What an admin reviews afterwards: a recall's trace, the report, and kept copies."""
