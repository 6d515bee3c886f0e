from tests.domains.defined.making import own_registry  # noqa: F401
