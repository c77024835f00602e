"""Training of the Wasserstein BiGAN."""
