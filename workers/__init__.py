"""Where searches run."""
