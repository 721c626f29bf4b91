"""The console's frame: the admin site, and base classes that keep pages in one organization."""
