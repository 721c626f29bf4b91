"""A request's way to Jev: prepared, kept in the outbox, dispatched and sent once."""
