"""Import and export: notes as files."""
