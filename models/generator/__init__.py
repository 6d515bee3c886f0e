"""The generator: a network that writes a language's programs, and its training."""
