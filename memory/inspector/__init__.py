"""Why a note was or was not recalled: explanations, the inspector, its lesson and recall checks."""
