"""The whole `import_notes` command, start-up included, against embedding its texts alone.

Run it with `python -m benchmarks.importing [--rows 4000] [--files 600]`. It imports short rows of
JSON Lines, then a folder of Markdown pages, into a temporary SQLite database. The command embeds on
up to four cores and the baseline on one, so the ratio of CPU time is printed too.
"""

import argparse
import json
import os
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.harness import installation, manage, new_token, report
from benchmarks.stores import team_notes

GOAL = 1.3


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and seconds of CPU, which a busy machine sways less."""
    clock, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - clock, sum(os.times()[:4]) - cpu


def write_samples(folder: Path, *, rows: int, files: int) -> None:
    sentences = [note["body"] for note in team_notes().notes]
    chance = random.Random(0)

    def paragraph(number: int) -> str:
        return " ".join([*chance.sample(sentences, 2), f"See ticket {number}."])

    for name in ("rows", "files"):
        (folder / name).mkdir()
    labels = {"tags": ["ops", "team"], "occurred_at": "2026-03-01T14:30:00Z"}
    lines = (json.dumps({"body": paragraph(number), **labels}) for number in range(rows))
    (folder / "rows" / "notes.jsonl").write_text("\n".join(lines), "utf-8")
    for number in range(files):
        head = f"---\ntitle: Page {number}\ntags: [ops, team]\ncreated: 2026-03-01\n---\n"
        body = "\n\n".join(paragraph(number) for _ in range(6))
        (folder / "files" / f"page-{number}.md").write_text(head + body, "utf-8")


def measure(folder: Path, space: str, what: str) -> bool:
    from memory.index.embedder import current_embedder
    from memory.index.passages import passage_text
    from memory.models import Passage

    member = ["--org", "bench", "--user", "bench-member", "--space", space]
    command = partial(manage, "import_notes", str(folder / space), *member, "--verbosity", "0")
    importing, importing_cpu = timed(command)

    model = current_embedder()
    passages = Passage.objects.filter(note__space__slug=space)
    if model is None or passages.exclude(model=model.id).exists():
        raise RuntimeError("The import left notes without vectors.")
    rows = passages.select_related("note__current")
    texts = [passage_text(each.note.current, each) for each in rows]
    embedding, embedding_cpu = timed(lambda: [model.embed_passage(text) for text in texts])
    again, _ = timed(command)

    ratio = importing / embedding
    figure = (
        f"{importing:.1f} / {embedding:.1f} s = {ratio:.2f} "
        f"(CPU time {importing_cpu / embedding_cpu:.2f}; unchanged again {again:.1f} s)"
    )
    return report(
        f"Import {what} / embedding alone", figure, f"at most {GOAL}", holds=ratio <= GOAL
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=4000)
    parser.add_argument("--files", type=int, default=600)
    options = parser.parse_args()
    with installation() as folder:
        new_token("bench", ["rows", "files"])
        write_samples(folder, rows=options.rows, files=options.files)
        results = [
            measure(folder, "rows", f"{options.rows:,} rows"),
            measure(folder, "files", f"{options.files:,} Markdown files"),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
