"""How far to trust a pipeline, and which rows would tell it from its alternatives."""
