"""The part of the retrieval audit that needs notes: grouping, explaining and asking again."""
