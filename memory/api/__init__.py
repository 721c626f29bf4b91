"""The DRF front of the agent tools."""
