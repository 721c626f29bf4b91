"""Changes of access: organizations, members, spaces and tokens. Each writes its chain row."""
