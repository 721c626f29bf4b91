"""The trial process. Only a server starts it."""

import signal
import sys

import django

if __name__ == "__main__":
    # Ctrl-C and service managers signal the server's children too, but it still has trials to hand
    # over. This process ends when the server closes the pipe, or dies.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    django.setup()

    from judge.trials.running import serve

    serve(sys.stdin.buffer)
