"""The experiments of the three papers, run on the product's own presets."""
