"""After a bad write: who received it, and taking back what an agent did."""
