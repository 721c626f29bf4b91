"""Agents → Audit: what a member's own agents looked for, and what came up empty."""
