"""All training. Only the modules that fit a network import JAX."""
