"""The management API, through which a program does what an admin does in the console."""
