"""Reading and writing: byte streams, table files and model folders."""
