"""The agent tools, each defined once. Every module here is imported to find them."""
