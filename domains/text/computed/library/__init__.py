"""The built-in conversions. A Python export copies a function's source, so each uses only the
standard library and the constants and helpers of its own module.
"""

from synthmill.domains.text.computed.functions import Function
from synthmill.domains.text.computed.library import encodings, knowledge, notations, spans, texts

FUNCTIONS = tuple(
    each
    for module in (encodings, knowledge, notations, spans, texts)
    for each in vars(module).values()
    if isinstance(each, Function)
)
