"""A few invented team documents, long enough to be split into passages."""

DOCUMENTS = {
    "Restoring the orders database": """
The orders database is a PostgreSQL cluster with one primary and two replicas. This runbook covers
restoring it from a backup after data loss or corruption.

## Backups
A full backup is taken every night at 02:00 UTC, and the write-ahead log is archived continuously.
Backups are kept for 35 days in the cold storage bucket.

## Restoring
Stop the order workers first, so that nothing writes during the restore. Then run `dbctl restore`
with the time that you want to return to. Check the row counts before you start the workers again.
""",
    "Rotating TLS certificates": """
Certificates for our public sites are issued automatically, and renewed 30 days before they expire.
An alert fires when one has fewer than 14 days left, which means that renewal has failed.

## Renewing by hand
Delete the certificate's secret in its namespace. The controller notices, and requests a new one
within a few minutes. Confirm the new expiry date in the browser, and close the alert.
""",
    "Decision: deploy with Argo CD": """
We needed one way to deploy all of our services, with a history and a simple rollback.

## Decision
We chose Argo CD, because it keeps the cluster in step with the Git repository and needs no
credentials in the build pipeline. We rejected plain Helm scripts, because nobody could tell what
was running.

## Consequences
Every service needs a manifest in the deployments repository. A rollback is a Git revert.
""",
    "Decision record template": """
Copy this file when you propose a decision, and give it the next free number.

## Context
Describe the problem, and the forces that bear on it.

## Options that we rejected
List each option that was considered, and say why we rejected it.

## Decision
Say what was decided, in the active voice, and what becomes easier or harder because of it.
""",
    "Requesting a namespace": """
Each team gets its own namespaces in the shared cluster, one for each environment.

Open a pull request in the environments repository that adds a folder with the namespace's name.
The platform team reviews it, and the pipeline creates the namespace once it is merged. A new
namespace has a quota of 4 cores and 8 GB of memory, and no access to other namespaces.
""",
}
ANSWERED = {
    "How long are backups of the orders database kept?": "Restoring the orders database",
    "Why did we choose Argo CD?": "Decision: deploy with Argo CD",
    "What quota does a new namespace have?": "Requesting a namespace",
}
NEAR_MISS = "Who pays for the TLS certificates?"
ITS_ANSWER = "The finance team, led by Dana Whitfield, pays for the TLS certificates."


def store_documents(agent, **labels):
    """Their IDs, by title."""
    return {
        title: agent.create_note(title=title, body=body.strip(), **labels)["note_id"]
        for title, body in DOCUMENTS.items()
    }
