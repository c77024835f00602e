"""Tables -> feature matrix -> scores. No JAX."""
