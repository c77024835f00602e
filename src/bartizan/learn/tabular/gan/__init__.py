"""The GAN family, as an oversampler."""
