"""Training and evaluation of the payload network."""
