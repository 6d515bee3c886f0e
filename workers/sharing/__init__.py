"""Searches that several processes work on, through Redis.

The process that has the task is the search's *owner*. Idle processes join it as *helpers*.

A best-first search has its frontier in Redis. Each process searches for a time *slice* on its own
heap, and then makes an *exchange*: it hands in its open nodes and programs, and leases the best
nodes that are open. Enumerations and searches of skeletons have their state in banks, so a *team*
divides their units by a fixed rule, and exchanges only programs, bounds and amounts of work.
"""
