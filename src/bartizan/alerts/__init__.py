"""One alert record, its redaction, and its views."""
