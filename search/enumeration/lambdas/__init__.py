"""The lambdas of a bank, for the operators that take a function.

Their bodies are the terms of an inner bank, which has the same productions, and the parameters as
further leaves. Its rows are a sample of the calls that those operators make. Bodies that agree on
the sample count as one, so a lambda may be lost, and the search proves nothing about lambdas.
"""
