"""Django's database backends, each with one change for speed."""
