"""The kernels that find secrets in text. They take valid UTF-8, and scratch room at `free`."""
