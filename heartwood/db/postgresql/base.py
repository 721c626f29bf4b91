"""PostgreSQL takes longer to plan a recall's statements than to run them.

Only a statement with parameters bound on the server can keep its plan. Django's option for that
covers every query, and some that the ORM builds do not work with it. This offers it for one cursor.
"""

from typing import Any

from django.db.backends.postgresql import base, operations
from django.db.backends.utils import CursorWrapper


class DatabaseOperations(operations.DatabaseOperations):
    def last_executed_query(self, cursor: Any, sql: Any, params: Any) -> Any:
        """A prepared statement leaves no text on its cursor for Django's query log."""
        return super().last_executed_query(cursor, sql, params) or sql


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations

    def cursor_that_keeps_plans(self) -> CursorWrapper:
        self.ensure_connection()
        usual = self.connection.cursor_factory
        self.connection.cursor_factory = base.ServerBindingCursor  # type: ignore[attr-defined]
        try:
            return self.cursor()
        finally:
            self.connection.cursor_factory = usual
