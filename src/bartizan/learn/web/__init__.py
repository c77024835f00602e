"""Training, tuning and evaluation of the payload model."""
