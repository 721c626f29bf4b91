"""Exits with a sentence if the packages in requirements.txt have no wheels for this Python.

It must run on Python 3.6, to be able to say that one is too old.
"""

import platform
import sys


def _numbers(version: str) -> "tuple[int, ...]":
    return tuple(int(part) for part in version.split(".")[:2] if part.isdigit())


def obstacle() -> str:
    newest = (3, 14)
    if platform.system() == "Darwin":
        darwin = _numbers(platform.release())
        if darwin < (22,):
            return "Heartwood needs macOS 13 or newer, because ONNX Runtime does."
        if darwin < (23,) or platform.machine() == "x86_64":
            newest = (3, 13)
    else:
        library, version = platform.libc_ver()
        if library != "glibc" or _numbers(version) < (2, 28):
            return (
                "Heartwood needs macOS, or Linux with glibc 2.28 or newer, because ONNX Runtime "
                "does. Alpine and other systems with musl can run it in a Debian container."
            )
    python = _numbers(platform.python_version())
    if not (3, 11) <= python <= newest:
        return (
            f"Heartwood needs Python 3.11 to 3.{newest[1]} here, because its packages have no "
            f"wheels for {platform.python_version()}."
        )
    return ""


if __name__ == "__main__":
    sys.exit(obstacle() or None)
