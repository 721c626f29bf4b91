"""This app's routes, all under /console/."""

from audit.admin import ChainAdmin
from audit.console import chain
from heartwood.console.pages import GET_AND_POST, POST, Nav, Page, Section, open_to
from heartwood.console.requests import Audience

pages = [
    *open_to(
        Audience.ADMINS,
        Page("chain/", ChainAdmin.view, "chain"),
        Page("chain/checkpoint/", chain.checkpoint, "chain_checkpoint", GET_AND_POST),
        Page("chain/export/", chain.export, "chain_export", POST),
        Page("chain/rows/<int:seq>/", chain.row, "chain_row"),
        Page("chain/rows/<int:seq>/receipt/", chain.row_receipt, "chain_row_receipt", POST),
        Page("chain/verify/", chain.verify, "chain_verify", GET_AND_POST),
    )
]
navigation = [Nav("chain", "Chain", "chain", Section.ORGANIZATION, 40)]
