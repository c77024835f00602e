"""The Wasserstein BiGAN's forward pass, for NumPy and JAX alike."""

from typing import NamedTuple

from bartizan.tabular import mlp
from bartizan.tabular.mlp import MLP, Tensor

LEAK = 0.2


class BiGAN(NamedTuple):
    """The three networks of a bidirectional GAN, which learns to reconstruct ordinary rows."""

    encoder: MLP  # a row to its code
    generator: MLP  # a code to a row
    critic: MLP  # a row and a code to how real the pair looks

    def rebuild(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Return E(x) and G(E(x)), the nearest thing to each row that the model knows."""
        codes = mlp.apply(self.encoder, rows, LEAK)
        return codes, mlp.apply(self.generator, codes, LEAK)

    def critic_distances(self, rows: Tensor, codes: Tensor, rebuilt: Tensor) -> list[Tensor]:
        """For each hidden layer of the critic, the L1 distance between rows and rebuilt rows."""
        real, fake = (
            mlp.hidden_layers(self.critic, mlp.join(side, codes), LEAK) for side in (rows, rebuilt)
        )
        return [mlp.l1_norms(left - right) for left, right in zip(real, fake, strict=True)]
