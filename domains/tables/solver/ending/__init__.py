"""What is inferred from the wanted table: missing columns, the projection, and the order."""
