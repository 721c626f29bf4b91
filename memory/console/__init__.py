"""The console's pages for notes, agents and access. `memory.urls` lists their routes."""
