"""What the Numba kernels stand on: compilation, its cache, records and SIMD vectors."""
