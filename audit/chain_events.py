"""The events that are about the chain itself."""

from audit.events import declare
from audit.proof.walk import GAP_EVENT

CHAIN_EXPORTED = declare("chain.exported", "exported the chain")
GAP_ACCEPTED = declare(GAP_EVENT, "accepted a gap in the chain")
