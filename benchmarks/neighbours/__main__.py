"""python -m benchmarks.neighbours [--only NAME ...] [--database-url URL] [--redis-url URL]"""

import argparse
import sys

from benchmarks.harness import installation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", help="The names of some inputs.")
    parser.add_argument("--database-url", default="", help="An empty database. Default: SQLite.")
    parser.add_argument("--redis-url", default="", help="Run background work on a Celery worker.")
    options = parser.parse_args()

    with installation(options.database_url, options.redis_url):
        from benchmarks.neighbours import backlogs, calls, sockets
        from benchmarks.neighbours.trial import measure

        inputs = [*sockets.INPUTS, *calls.INPUTS, *backlogs.INPUTS]
        held = [
            measure(each) for each in inputs if each.__name__ in (options.only or [each.__name__])
        ]
    sys.exit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
