"""The Review pages: writes that wait, notes that were flagged, and each space's mode."""
