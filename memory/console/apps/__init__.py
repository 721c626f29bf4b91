"""Apps, and the pages that only their end users have. `whose` serves the rest for them."""
