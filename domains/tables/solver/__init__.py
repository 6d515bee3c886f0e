"""The search for pipelines: skeletons of operators, deduction, and an inferred projection."""
