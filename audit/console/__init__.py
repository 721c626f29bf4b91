"""The console's pages for the two logs. Every module here is found automatically."""
