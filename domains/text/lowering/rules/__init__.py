"""The rule that lowers each of the text language's operators."""
