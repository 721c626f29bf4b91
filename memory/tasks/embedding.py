import time

from heartwood import background
from memory.index.embedding import embed_batch
from memory.index.model import current_model

TURN_SECONDS = 10


@background.sweep("memory.embed_pending", every=15, gap=0.01)
def embed_pending() -> object:
    model = current_model(retry=True)
    deadline = time.monotonic() + TURN_SECONDS
    while model and embed_batch(model):
        if background.stopping() or time.monotonic() > deadline:
            return background.MORE
    return None
