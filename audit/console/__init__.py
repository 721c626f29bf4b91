"""The chain's pages. `audit.urls` lists their routes."""
