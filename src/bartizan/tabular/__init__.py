"""Models over the rows of any table. They know nothing of networks or flows, and need no JAX."""
