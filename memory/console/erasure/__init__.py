"""The Erase pages."""
