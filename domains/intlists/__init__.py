"""DeepCoder's language: straight-line programs over integers and flat lists of them."""
