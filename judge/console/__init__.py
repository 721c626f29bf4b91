"""The judge's pages. Those that show notes, the trace and the preview, are in `memory`."""
