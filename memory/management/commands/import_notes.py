import shlex
import shutil
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.template.defaultfilters import pluralize
from django.urls import reverse
from tqdm import tqdm

from heartwood.management.base import HeartwoodCommand
from memory.index.embedder import current_embedder
from memory.management.members import acting_member, add_member_arguments
from memory.models import PERSONAL
from memory.transfer.end_users import plan_for_app
from memory.transfer.files import SUFFIXES
from memory.transfer.formats.headers import FirstRow
from memory.transfer.formats.moments import DateOrder
from memory.transfer.formats.records import quoted
from memory.transfer.importing import Progress, import_notes
from memory.transfer.options import Namesakes, Options
from memory.transfer.plans import plan_import
from memory.transfer.previewing import preview_import
from memory.transfer.report import ImportReport, Result
from memory.transfer.sources import sources_at

KEYS_SHOWN = 12
SAMPLE_CHARS = 600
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
            "--first-row",
            choices=[choice.value for choice in FirstRow],
            help="What a table's first row is. Default: decided by its cells.",
        )
        parser.add_argument(
            "--overwrite",
            action="store_true",
            help="Take a file's version even if its note has a newer edit.",
        )
        parser.add_argument(
            "--namesakes",
            choices=[choice.value for choice in Namesakes],
            help="Update the notes of earlier files with the same names, or keep both.",
        )
        parser.add_argument(
            "--app", type=str.lower, help="Put each memory in the space of its user_id in this app."
        )
        parser.add_argument(
            "--dry-run", action="store_true", help="Say what would happen, and store nothing."
        )

    def handle(self, *, path: Path, org: str, user: str, dry_run: bool, **options: Any) -> None:
        space, app_name = options["space"], options["app"]
        if space and app_name is not None:
            raise CommandError("Give --space or --app, and not both.")
        what: dict[str, Any] = {
            "membership": acting_member(org, user, space),
            "sources": sources_at(path),
            "options": Options(
                encoding=options["encoding"],
                date_order=options["date_order"] and DateOrder(options["date_order"]),
                overwrite=options["overwrite"],
                namesakes=options["namesakes"] and Namesakes(options["namesakes"]),
                text_columns=options["text_column"] or (),
                title_column=options["title_column"],
                first_row=options["first_row"] and FirstRow(options["first_row"]),
            ),
        }
        place = space or PERSONAL
        with _progress("Reading" if dry_run else "Importing", options["verbosity"] > 0) as progress:
            if app_name is not None:
                planned = plan_for_app(app_name=app_name, **what)
                count = len(planned.entries)
                place = f"{count:,} end user{pluralize(count)} of {app_name}"
                report = (
                    planned.preview(progress)
                    if dry_run
                    else self._import(planned.carry_out, progress)
                )
            elif dry_run:
                report = preview_import(plan_import(space=space, **what), progress)
            else:
                report = self._import(partial(import_notes, space=space, **what), progress)

        if not report.counts:
            cause = f"{path} holds no file that ends in {', '.join(SUFFIXES)}. {report.left_out}"
            raise CommandError(cause.rstrip())
        self._show(report, "Would import" if dry_run else "Imported", place)
        if dry_run:
            self._show_preview(report)
        elif report.import_id:
            page = settings.PUBLIC_URL + reverse("admin:import", args=[report.import_id])
            undo = ["heartwood", "undo_import", str(report.import_id), "--org", org, "--user", user]
            self.stdout.write(f"Its notes: {page}\nTo take it back: {shlex.join(undo)}")
        if failed := report.counts[Result.FAILED]:
            first = next(each for each in report.notices if each.result is Result.FAILED)
            more = f" and {failed - 1:,} more" if failed > 1 else ""
            verdict = "Would not be imported" if dry_run else "Not imported"
            raise CommandError(f"{verdict}: {first.where}{more}. The causes are above.")

    def _import(self, run: Callable[..., ImportReport], progress: Progress) -> ImportReport:
        embedder = current_embedder()
        try:
            report = run(embedder=embedder, progress=progress)
        except KeyboardInterrupt:
            raise CommandError("Stopped. Run the same command to go on.") from None
        if embedder is None:
            self.stderr.write("The notes are found by keyword until a server can embed them.")
        return report

    def _show_preview(self, report: ImportReport) -> None:
        assumed = report.assumed_encodings.items()
        encodings = ", ".join(f"{name} for {n:,} file{pluralize(n)}" for name, n in assumed)
        self.stdout.write(f"Assumed encoding: {encodings or 'none was needed'}.")
        if report.columns:
            self.stdout.write(f"Columns: {', '.join(map(quoted, report.columns))}.")
        for each in report.replaced:
            self.stdout.write(f"{each.where} would update {quoted(each.title)} ({each.note_id}).")
        for sample in report.samples:
            title, body = sample.revision.title, sample.revision.body.strip()
            text = body[:SAMPLE_CHARS] + ("…" if len(body) > SAMPLE_CHARS else "")
            lines = [f"# {title}", *text.splitlines()]
            self.stdout.write(f"\n{sample.where} would read:")
            self.stdout.write("\n".join(f"    {_printable(line)}" for line in lines))
        self.stdout.write("\nNothing was stored.")

    def _show(self, report: ImportReport, verb: str, place: str) -> None:
        for notice in report.notices:
            self.stderr.write(f"{notice.result or 'warning'}: {notice.where}: {notice.message}")
        counts = ", ".join(f"{report.counts[each]:,} {each}" for each in Result)
        self.stdout.write(f"{verb} into {place}: {counts}.")
        if keys := [quoted(key) for key, _ in report.other_keys.most_common()]:
            more = f" and {len(keys) - KEYS_SHOWN} more" if len(keys) > KEYS_SHOWN else ""
            self.stdout.write(f"Kept as properties: {', '.join(keys[:KEYS_SHOWN])}{more}.")
        if undated := report.undated:
            notes = (
                "1 note has no date, and is"
                if undated == 1
                else f"{undated:,} notes have no date, and are"
            )
            self.stdout.write(f"{notes} dated by the import.")
        if report.left_out:
            self.stdout.write(report.left_out)


def _printable(line: str) -> str:
    """A file's control characters must not reach the terminal."""
    return "".join(each if each.isprintable() else " " for each in line)


@contextmanager
def _progress(doing: str, is_shown: bool) -> Iterator[Progress]:
    """One bar, whose end moves out with each portion that is read."""
    bar = None

    def more(count: int) -> Callable[[], object]:
        nonlocal bar
        if bar is not None:
            bar.total += count
        elif is_shown and count:
            bar = bars.enter_context(_bar(doing, count))
        return (lambda: None) if bar is None else bar.update

    with ExitStack() as bars:
        yield more


def _bar(doing: str, total: int) -> "tqdm[Any]":
    on_terminal = sys.stderr.isatty()
    # A container's terminal may report no size, and tqdm would then draw nothing.
    columns, lines = shutil.get_terminal_size()
    return tqdm(
        ncols=columns - 1,
        nrows=lines,
        total=total,
        desc=doing,
        unit=" notes",
        mininterval=0.1 if on_terminal else LOG_INTERVAL_SECONDS,
    )
