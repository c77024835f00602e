"""Tables as people save them, read in batches."""

from bartizan.files.tables.file import TableFile

__all__ = ["TableFile"]
