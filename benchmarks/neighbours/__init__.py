"""What one tenant's worst inputs cost a quiet tenant on the same server."""
