"""Files and streams -> batches of requests."""
