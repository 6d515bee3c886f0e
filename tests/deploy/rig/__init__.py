"""Runs the Dockerfile, the Compose file and the chart with no container engine.

Each container is a local process with its own command, variables, user, mounts and ports, confined
by bubblewrap. The base images' programs are this machine's.
"""
