"""A demo organization, filled by real tool calls so that a newcomer sees every panel alive."""

from memory.demo.organization import ORGANIZATION, fill_demo

__all__ = ["ORGANIZATION", "fill_demo"]
