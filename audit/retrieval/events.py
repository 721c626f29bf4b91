from audit.events import declare

CLEARED = declare("retrieval_audit.cleared", "cleared their agents' audit")
EXPORTED = declare("retrieval_audit.exported", "exported their agents' audit")
RETENTION_SET = declare("retrieval_audit.retention_set", "set how long agents' audits are kept")
