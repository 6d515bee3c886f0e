"""Where networks run: in the search's own process, or on a server built on Ray Serve."""
