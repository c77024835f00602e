"""What the operator has configured. The guards and `scan` obey the same policy."""
