#!/usr/bin/env python3
"""Heartwood's commands, run from a checkout. The installed package calls this `heartwood`."""

from heartwood.cli import main

if __name__ == "__main__":
    main()
