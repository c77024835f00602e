"""Find logs, recognise their formats, and parse them into batches of requests."""
