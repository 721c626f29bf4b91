"""Recall's speed over HTTP, with authentication, the chain and the retrieval audit on."""
