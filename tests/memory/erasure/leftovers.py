"""Looks for a word wherever an erasure might have left it."""

import subprocess

from django.db import connection

# Not a word that stemming, folding or the model's vocabulary would turn into another.
MARKER = "zyxqvark"


def tables_holding(word):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            if word in repr(cursor.fetchall()).lower():
                found.add(table)
    return found


def files_holding(word, folder):
    """In another process: closing a file here would release this process's SQLite locks on it."""
    found = subprocess.run(["grep", "-rila", word, folder], capture_output=True, check=False)
    assert found.returncode in (0, 1), found.stderr
    return found.stdout.decode().split()
