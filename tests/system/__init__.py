"""Tests that start a server, a broker or a browser. Each is marked slow."""
