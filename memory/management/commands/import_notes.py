import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.template.defaultfilters import pluralize
from tqdm import tqdm

from heartwood.management.base import HeartwoodCommand
from memory.index.embedder import current_embedder
from memory.management.members import acting_member, add_member_arguments
from memory.models import PERSONAL
from memory.transfer.files import SUFFIXES, Options
from memory.transfer.formats.moments import DateOrder
from memory.transfer.formats.records import quoted
from memory.transfer.importing import import_notes
from memory.transfer.report import ImportReport, Result
from memory.transfer.sources import sources_at

KEYS_SHOWN = 12
# A log gets a line now and then, where a terminal gets a moving bar.
LOG_INTERVAL_SECONDS = 10


class Command(HeartwoodCommand):
    help = "Import Markdown, text, JSON Lines and CSV. Running it again makes no duplicates."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "path", metavar="PATH", type=Path, help="A folder, file or ZIP archive."
        )
        add_member_arguments(parser)
        parser.add_argument(
            "--date-order",
            type=str.lower,
            choices=[order.value for order in DateOrder],
            help="How to read a date such as 01/02/2026.",
        )
        parser.add_argument(
            "--encoding", default="", help="Of files that are not Unicode. Default: Windows-1252."
        )
        parser.add_argument(
            "--text-column",
            action="append",
            metavar="NAME",
            help="A table's column that makes the text. Give it once for each. Default: all.",
        )
        parser.add_argument(
            "--title-column", default="", metavar="NAME", help="The column that makes the title."
        )
        parser.add_argument(
            "--overwrite",
            action="store_true",
            help="Take a file's version even if its note has a newer edit.",
        )

    def handle(self, *, path: Path, org: str, user: str, **options: Any) -> None:
        membership = acting_member(org, user, options["space"])
        sources = sources_at(path)
        embedder = current_embedder()
        with ExitStack() as bars:

            def progress(total: int) -> Callable[[], object]:
                return bars.enter_context(_bar(total, shown=options["verbosity"] > 0)).update

            try:
                report = import_notes(
                    membership=membership,
                    space=options["space"],
                    sources=sources,
                    options=Options(
                        encoding=options["encoding"],
                        date_order=options["date_order"] and DateOrder(options["date_order"]),
                        overwrite=options["overwrite"],
                        text_columns=options["text_column"] or (),
                        title_column=options["title_column"],
                    ),
                    embedder=embedder,
                    progress=progress,
                )
            except KeyboardInterrupt:
                raise CommandError("Stopped. Run the same command to go on.") from None

        if not report.counts:
            raise CommandError(f"{path} holds no file that ends in {', '.join(SUFFIXES)}.")
        self._show(report, options["space"] or PERSONAL)
        if embedder is None:
            self.stderr.write("The notes are found by keyword until a server can embed them.")
        if failed := report.counts[Result.FAILED]:
            first = next(each for each in report.notices if each.result is Result.FAILED)
            more = f" and {failed - 1:,} more" if failed > 1 else ""
            raise CommandError(f"Not imported: {first.where}{more}. The causes are above.")

    def _show(self, report: ImportReport, space: str) -> None:
        for notice in report.notices:
            self.stderr.write(f"{notice.result or 'warning'}: {notice.where}: {notice.message}")
        counts = ", ".join(f"{report.counts[each]:,} {each}" for each in Result)
        self.stdout.write(f"Imported into {space}: {counts}.")
        if keys := [quoted(key) for key, _ in report.other_keys.most_common()]:
            more = f" and {len(keys) - KEYS_SHOWN} more" if len(keys) > KEYS_SHOWN else ""
            self.stdout.write(f"Kept, but not as labels: {', '.join(keys[:KEYS_SHOWN])}{more}.")
        if undated := report.undated:
            notes = (
                "1 note has no date, and is"
                if undated == 1
                else f"{undated:,} notes have no date, and are"
            )
            self.stdout.write(f"{notes} dated by the import.")
        if others := report.other_files:
            self.stdout.write(f"Left out {others:,} file{pluralize(others)} of other types.")


def _bar(total: int, *, shown: bool) -> "tqdm[Any]":
    on_terminal = sys.stderr.isatty()
    # A container's terminal may report no size, and tqdm would then draw nothing.
    columns, lines = shutil.get_terminal_size()
    return tqdm(
        ncols=columns - 1,
        nrows=lines,
        total=total,
        desc="Importing",
        unit=" notes",
        disable=not shown or not total,
        mininterval=0.1 if on_terminal else LOG_INTERVAL_SECONDS,
    )
