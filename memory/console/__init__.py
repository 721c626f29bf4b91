"""The console's pages for notes, agents and access. Every module here is found automatically."""
