"""Keeps text that attackers wrote inert in terminals and spreadsheets."""

import re

# Control characters, and the marks that reorder or break a line.
CONTROL = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
FORMULA_START = r"^ *[=+\-@]"


def printable(text: object) -> str:
    """One line of text, with control characters spelled out."""
    # Lone surrogates stand for the bytes of a file's name that are not UTF-8.
    return re.sub(f"{CONTROL}|[\ud800-\udfff]", lambda match: match[0].encode("unicode_escape").decode(), str(text))
