"""The opt-in to an outside ranking model, and the record of what left the machine."""
