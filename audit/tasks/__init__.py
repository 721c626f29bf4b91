"""Background work. Every module here is imported by servers and workers."""
