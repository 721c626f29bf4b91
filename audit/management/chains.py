"""What the commands about chains share."""

from argparse import ArgumentParser
from uuid import UUID

from audit.chain.signing import all_log_ids, slug_of
from audit.chain.store import CheckpointStore
from audit.chain.verification import ChainReport
from heartwood.errors import NotFound


def name_of(log_id: UUID) -> str:
    if slug := slug_of(log_id):
        return slug
    former = CheckpointStore(log_id).slug()
    return f"{former} ({log_id})" if former else str(log_id)


def find_chains(org: str | None) -> dict[UUID, str]:
    """Every chain, or those that go or went by this slug or ID, each with a name to print."""
    chains = {
        log_id: name_of(log_id)
        for log_id in all_log_ids()
        if org is None
        or org.lower() in (str(log_id), slug_of(log_id), CheckpointStore(log_id).slug() or None)
    }
    if org is not None and not chains:
        raise NotFound(f"There is no organization {org!r}.")
    return dict(sorted(chains.items(), key=lambda item: item[1]))


def add_key_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--key", required=True, help="The public key, as audit_key prints it.")


def count_rows(count: int) -> str:
    return f"{count} row" if count == 1 else f"{count} rows"


def describe_gaps(gaps: list[int]) -> str:
    return "".join(f" Row {seq} records a gap that an operator accepted." for seq in gaps)


def describe_report(report: ChainReport) -> str:
    if report.fault:
        return f"verification failed. {report.fault.message}"
    return (
        f"verified {count_rows(report.rows)}, {report.unsigned_rows} not yet "
        f"covered by a checkpoint.{describe_gaps(report.gaps)}"
    )
