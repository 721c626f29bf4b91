"""The agent tools, each defined once. `registry` lists them."""
