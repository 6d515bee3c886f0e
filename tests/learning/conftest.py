from tests.domains.custom.making import own_registry  # noqa: F401
