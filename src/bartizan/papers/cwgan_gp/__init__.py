"""Data augmentation-based conditional Wasserstein generative adversarial network-gradient penalty
for XSS attack detection system (Mokbal et al., 2020)."""
