"""What memory keeps about blind spots."""
