"""The retrieval audit: what agents looked for, and what came up empty."""
