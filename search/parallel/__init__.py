"""How the processes that work on one task divide its searches. It knows no way to reach them."""
