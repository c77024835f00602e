"""Training for any table: the BiGAN, the GAN oversampler and the XGBoost classifier."""
