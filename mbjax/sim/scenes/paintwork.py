"""The materials of a house's walls, floors and furniture."""

from collections.abc import Iterable, Sequence

import numpy as np

from mbjax.sim.assets.importing.pictures import Pictures
from mbjax.sim.assets.materials import Material
from mbjax.sim.houses.draws import pick
from mbjax.sim.houses.finishes import PICTURE_FINISHES, draw_material
from mbjax.sim.houses.house import Fixture
from mbjax.sim.scenes.arrangement import Draw
from mbjax.sim.scenes.randomization import RandomizationConfig, jitter_materials

UNRANDOMIZED_SHARE = 0.02  # Of episodes, as in MolmoBot.

Coat = tuple[str, int]  # The finish and the group of fixtures that share one material.


def coats_of(fixtures: Iterable[Fixture]) -> list[Coat]:
    return list(dict.fromkeys((fixture.finish, fixture.group) for fixture in fixtures))


class Paintwork:
    def __init__(self, config: RandomizationConfig) -> None:
        self.config, self.pictures = config, Pictures(config.texture_folder) if config.texture_folder else None

    def materials(self, draw: Draw, house: int, coats: Sequence[Coat]) -> list[Material]:
        """Without randomization, a house always has the same looks."""
        rng, variants = draw.stream("textures"), draw.split.variants
        varied = self.config.textures and rng.random() > UNRANDOMIZED_SHARE
        rng = rng if varied else np.random.default_rng([draw.split, house, 1])
        materials = [draw_material(rng, finish, variants) for finish, _ in coats]
        if varied and rng.random() < 0.5:
            materials = jitter_materials(rng, materials, color=rng.uniform(0, 0.2))
        if self.pictures:
            few = rng.integers(len(self.pictures), size=6).tolist()
            for i in np.flatnonzero(rng.random(len(coats)) < self.config.texture_folder_share):
                size_m = 1 if coats[i][0] in PICTURE_FINISHES else rng.uniform(0.4, 1.5)
                materials[i] = materials[i]._replace(
                    color=(1, 1, 1), texture=self.pictures[pick(rng, few)], texture_size_m=size_m
                )
        return materials
