"""Training of detectors for flow tables."""
