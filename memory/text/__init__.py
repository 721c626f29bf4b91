"""Pure functions on text: keywords, passages, word counts, dates and edits."""
