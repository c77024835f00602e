"""Failures that a user can put right. Each message names the cause."""


class BartizanError(Exception):
    """The base of every error that Bartizan raises on purpose."""


class InputError(BartizanError, ValueError):
    """A log, table or argument cannot be used."""


class OutputError(BartizanError):
    """A result cannot be written."""


class ModelError(BartizanError):
    """A model folder cannot be read or written."""
