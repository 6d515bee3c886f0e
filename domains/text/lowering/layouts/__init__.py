"""Works out how a date or a number is written in a text, as patterns that a target can match."""
