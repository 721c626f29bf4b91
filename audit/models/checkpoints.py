"""What the database keeps to make checkpoints and proofs cheap."""
