"""PostgreSQL takes longer to plan a recall's statements than to run them.

Only a statement with parameters bound on the server can keep its plan. Django's option for that
covers every query, and some that the ORM builds do not work with it. This offers it for one cursor.
"""

from typing import Any

from django.db.backends.postgresql import base, operations
from django.db.backends.utils import CursorWrapper

# Set after connecting, because PgBouncer drops or refuses options in the start-up message. What
# the operator has set for the role, the database or the connection stays.
#   lock_timeout: a lock that is never released must not hang a call.
#   random_page_cost: the default is for spinning disks, and makes look-ups scan whole tables.
SESSION_SETTINGS = """
    SELECT set_config(name, wanted, false)
    FROM (VALUES ('lock_timeout', '20s'), ('random_page_cost', '1.1')) AS ours (name, wanted)
    JOIN pg_settings USING (name)
    WHERE source IN ('default', 'configuration file', 'command line')
"""


class DatabaseOperations(operations.DatabaseOperations):
    def last_executed_query(self, cursor: Any, sql: Any, params: Any) -> Any:
        """A prepared statement leaves no text on its cursor for Django's query log."""
        return super().last_executed_query(cursor, sql, params) or sql


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations

    def _configure_connection(self, connection: Any) -> bool:
        super()._configure_connection(connection)  # type: ignore[misc]
        connection.execute(SESSION_SETTINGS, prepare=False)
        return True  # Outside autocommit, Django then commits.

    def cursor_that_keeps_plans(self) -> CursorWrapper:
        self.ensure_connection()
        usual = self.connection.cursor_factory
        self.connection.cursor_factory = base.ServerBindingCursor  # type: ignore[attr-defined]
        try:
            return self.cursor()
        finally:
            self.connection.cursor_factory = usual
