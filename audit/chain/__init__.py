"""The hash chain: appending to it, signing it, proving its rows and backing it up."""

from audit.chain.appending import Happening, append, append_all, start_log

__all__ = ["Happening", "append", "append_all", "start_log"]
