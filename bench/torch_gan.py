"""The `paper` C-WGAN-GP step in eager PyTorch, as a peer for speed."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import nn

from bartizan.learn.tabular.adversarial import PENALTY_WEIGHT
from bartizan.learn.tabular.gan.presets import GANPreset


def _network(*sizes: int) -> nn.Module:
    layers = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def make_step(real_rows, preset: GANPreset) -> Callable[[], None]:
    rows = torch.from_numpy(real_rows)
    units, label = rows.shape[1], torch.ones(preset.batch, 1)
    low, high = rows.amin(0), rows.amax(0)
    generator = _network(units + 1, *preset.hidden, units)
    critic = _network(units + 1, *reversed(preset.hidden), 1)
    generator_adam, critic_adam = (
        torch.optim.Adam(network.parameters(), preset.learning_rate, preset.betas)
        for network in (generator, critic)
    )

    def generate() -> torch.Tensor:
        noise = torch.randn(preset.batch, units)
        return low + (high - low) * generator(torch.cat([noise, label], 1)).sigmoid()

    def critic_score(batch: torch.Tensor) -> torch.Tensor:
        return critic(torch.cat([batch, label], 1))

    def step() -> None:
        for _ in range(preset.critic_steps):
            real = rows[torch.randint(len(rows), (preset.batch,))]
            with torch.no_grad():
                fake = generate()
            between = torch.lerp(fake, real, torch.rand(preset.batch, 1)).requires_grad_()
            (slopes,) = torch.autograd.grad(critic_score(between).sum(), between, create_graph=True)
            penalty = PENALTY_WEIGHT * ((slopes.norm(dim=1) - 1) ** 2).mean()
            critic_adam.zero_grad()
            (critic_score(fake).mean() - critic_score(real).mean() + penalty).backward()
            critic_adam.step()
        generator_adam.zero_grad()
        (-critic_score(generate()).mean()).backward(inputs=list(generator.parameters()))
        generator_adam.step()

    return step
