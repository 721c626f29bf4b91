from datetime import timedelta

from django.db import connection
from django.db.models import F

from audit.models.retrieval import Capture
from audit.retrieval.removal import expire_some
from memory.retrieval_audit.filing import file_batch

AUDIT = "/console/agents/audit/"


def ask_earlier(agent, query, *, days, **arguments):
    """Recall now, and leave a capture that says it was some days ago."""
    reply = agent.recall(query=query, **arguments)
    Capture.objects.filter(id=reply["recall_id"]).update(time=F("time") - timedelta(days=days))
    return reply


def file_and_expire():
    while file_batch() or expire_some():
        pass


def tables_holding(word):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            if word in repr(cursor.fetchall()).casefold():
                found.add(table)
    return found
