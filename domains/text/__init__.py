"""Flash Fill: programs that build a text from pieces of other texts."""
