"""Efficient GAN-based method for cyber-intrusion detection (Chen and Jiang, 2019)."""
