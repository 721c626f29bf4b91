from heartwood import background
from memory.erasure.scrubbing import scrub


@background.sweep("memory.scrub_erased_bytes", every=30)
def scrub_erased_bytes() -> None:
    """Finishes the erasures whose own process crashed, or found the database busy."""
    scrub()
