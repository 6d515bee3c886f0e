"""Neural-guided deductive search: which branches are worth their inverses."""
