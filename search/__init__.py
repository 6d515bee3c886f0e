"""The engine. It knows no particular language."""

VERSION = "0.1.0"
