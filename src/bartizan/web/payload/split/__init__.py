"""Splitters, one for each syntax.

They keep two rules. Every byte that is not plain or mere syntax ends up in some field. And where
a split may have cut a payload in two, the uncut text is scored as well as the pieces.
"""
