from heartwood import background
from memory.blindspots.filing import file_batch


# The gap lets a busy server file many captures in each transaction.
@background.sweep("memory.file_captures", every=10, gap=0.5)
def file_waiting_captures() -> object:
    return background.MORE if file_batch() else None
