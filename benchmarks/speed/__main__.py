"""python -m benchmarks.speed --locomo PATH [--mem0-python PATH] [--database-url URL]"""

import argparse
import sys
from pathlib import Path

from benchmarks import locomo
from benchmarks.harness import installation
from benchmarks.speed import large, small


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, required=True, help="A LoCoMo JSON file.")
    parser.add_argument("--mem0-python", type=Path, help="The Python of an environment with mem0.")
    parser.add_argument("--database-url", default="", help="An empty database. Default: SQLite.")
    parser.add_argument("--redis-url", default="", help="Run background work on a Celery worker.")
    parser.add_argument("--notes", type=int, default=100_000, help="In the large space; 0 skips.")
    parser.add_argument("--spaces", type=int, default=1000)
    options = parser.parse_args()

    conversations = locomo.read(options.locomo)
    with installation(options.database_url, options.redis_url):
        held = small.measure(conversations[:3], options.mem0_python)
        if options.notes:
            held += large.measure(conversations, notes=options.notes, spaces=options.spaces)
    sys.exit(0 if all(held) else 1)


main()
