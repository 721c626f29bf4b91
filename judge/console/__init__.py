"""The console's pages for the judge. Every module here is found automatically."""
