"""Tables: pipelines that turn some tables into another, as in Morpheus."""
