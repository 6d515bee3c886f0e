"""Jobs of the kinds that people ask for, over made-up columns with the mess of real ones."""
