"""The pages that trace a note to its readers, and undo an agent."""
