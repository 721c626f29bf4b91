"""Database plumbing: plain SQL, batches, and Django's backends with a change for speed."""
