from audit.retrieval.removal import expire_some
from heartwood import background


@background.sweep("audit.expire_lines", every=600)
def expire_lines() -> object:
    return background.MORE if expire_some() else None
