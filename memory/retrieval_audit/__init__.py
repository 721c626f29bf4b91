"""The part of the retrieval audit that needs notes: grouping, filing and asking again."""
