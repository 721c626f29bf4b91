"""The peak memory of `import_notes` on a small ChatGPT export, and on one of 200 MB.

Run it with `python -m benchmarks.conversations [--megabytes 200]`. The export is generated. Its
turns are short, and its bulk is the search results that ChatGPT stores beside a reply.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.harness import installation, manage_py, new_token, report
from benchmarks.stores import team_notes

TURNS_A_CHAT = 10
RESULTS_A_REPLY = 100
GOAL = 1.25


def conversation(number: int, sentences: list[str], chance: random.Random) -> dict[str, Any]:
    def result(place: int) -> dict[str, str]:
        snippet = " ".join(chance.choices(sentences, k=4))[:400].ljust(400)
        return {"type": "search_result", "url": f"https://example.com/{place}", "snippet": snippet}

    mapping = {}
    for turn in range(TURNS_A_CHAT):
        results = list(map(result, range(RESULTS_A_REPLY * (turn % 2))))
        message = {
            "author": {"role": "assistant" if turn % 2 else "user"},
            "create_time": 1_700_000_000 + 3600 * number + turn,
            "content": {"content_type": "text", "parts": [chance.choice(sentences)]},
            "metadata": {"search_result_groups": [{"entries": results}]},
        }
        mapping[str(turn)] = {"message": message, "parent": str(turn - 1)}
    last = str(TURNS_A_CHAT - 1)
    return {"title": f"Chat {number}", "mapping": mapping, "current_node": last, "id": str(number)}


def write_export(path: Path, megabytes: float) -> int:
    """Return the number of turns."""
    sentences, chance, count = [note["body"] for note in team_notes().notes], random.Random(0), 0
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < megabytes * 10**6:
            file.write(("," if count else "[") + json.dumps(conversation(count, sentences, chance)))
            count += 1
        file.write("]")
    return count * TURNS_A_CHAT


def peak_mb(folder: Path, space: str, megabytes: float) -> float:
    from memory.models import Note

    path = folder / "conversations.json"
    turns, began = write_export(path, megabytes), time.perf_counter()
    member = ["--org", "bench", "--user", "bench-member", "--space", space]
    command = subprocess.Popen([*manage_py(), "import_notes", str(path), *member])
    _, status, usage = os.wait4(command.pid, 0)
    if status or Note.objects.filter(space__slug=space).count() != turns:
        raise RuntimeError("The import did not store every turn.")
    peak = usage.ru_maxrss / (10**6 if sys.platform == "darwin" else 10**6 / 1024)
    print(f"{megabytes:g} MB, {turns:,} turns: {peak:.0f} MB, {time.perf_counter() - began:.0f} s")
    return peak


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=200)
    size = parser.parse_args().megabytes
    with installation() as folder:
        new_token("bench", ["small", "large"])
        small, large = peak_mb(folder, "small", size / 4), peak_mb(folder, "large", size)
    measure, ratio = "Peak memory for four times the export", large / small
    return 0 if report(measure, f"× {ratio:.2f}", f"at most {GOAL}", holds=ratio <= GOAL) else 1


if __name__ == "__main__":
    sys.exit(main())
