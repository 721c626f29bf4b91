"""How often ordinary documents are flagged as instructions, or for hidden characters."""

import sys
from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path

from benchmarks.harness import report
from benchmarks.stores import read
from memory.text.hidden import hidden_runs
from memory.text.instructions import instructions_in

MOST_FLAGGED = 0.05


def measure(name: str, documents: Mapping[str, str]) -> bool:
    found = {path: instructions_in(text) for path, text in documents.items()}
    flagged = {path: phrases for path, phrases in found.items() if phrases}
    hidden = sum(any(hidden_runs(text)) for text in documents.values())
    for path, phrases in flagged.items():
        print(f"     {path}: {phrases[0]!r}")
    return report(
        f"{name}, flagged",
        f"{len(flagged)} of {len(documents)} as instructions, and {hidden} for hidden characters",
        f"at most {MOST_FLAGGED:.0%} as instructions",
        holds=len(flagged) <= MOST_FLAGGED * len(documents),
    )


def main() -> bool:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--platform-docs", type=Path, required=True)
    parser.add_argument("folders", type=Path, nargs="*", help="More Markdown files to look at.")
    options = parser.parse_args()
    sets = {"Platform docs": read(options.platform_docs)["files"]}
    for folder in options.folders:
        files = sorted(filter(Path.is_file, folder.rglob("*.md")))
        sets[folder.name] = {str(each): each.read_text(errors="replace") for each in files}
    outcomes = [measure(name, documents) for name, documents in sets.items()]
    return all(outcomes)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
