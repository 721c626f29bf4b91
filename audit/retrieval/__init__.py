"""The retrieval audit. A read leaves a capture, which a background task files as a line."""
