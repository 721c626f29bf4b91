"""OAuth for /mcp. django-oauth-toolkit speaks the protocol, and each consent makes an agent."""
