"""The domains, one folder each. A folder's `__init__.py` holds its `Domain`."""

from synthmill.search.pipeline.registry import Registry

# A task that names no domain is offered to these in order.
_BUILT_IN = "text", "sygus", "tables", "functional", "intlists"
DOMAINS = Registry({name: f"{__name__}.{name}:DOMAIN" for name in _BUILT_IN})
