"""SimVLA's three test conditions: an evaluation scene as it is drawn, with its things moved, or with another look."""

import collections
import colorsys
import contextlib
import functools
import logging
from typing import Literal

import numpy as np

from mbjax.sim.assets.asset import Texture
from mbjax.sim.assets.materials import Material
from mbjax.sim.assets.textures import SIDE
from mbjax.sim.assets.things import Thing
from mbjax.sim.houses.draws import pick
from mbjax.sim.scenes.arrangement import Draw, Rejected, Split
from mbjax.sim.scenes.sampler import Drawn, SceneSampler
from mbjax.sim.scenes.scene import Scene
from mbjax.sim.scenes.storage import rounded

Condition = Literal["id", "moved", "look"]

MOVE_TRIES, SWIRLS = 100, 4
# Factors on red, green and blue. Training's ambient light has no channel under 85% of another.
TINTS, BRIGHTNESS = ((1, 0.78, 0.55), (0.55, 0.76, 1)), (0.8, 1.15)


def draw_under(condition: Condition, sampler: SceneSampler, seed: int, number: int) -> tuple[Drawn, Drawn]:
    """An evaluation scene, and what the condition makes of it."""
    base = sampler.draw(Split.EVALUATION, seed, number)
    draw = Draw(Split.EVALUATION, seed, number, base.redrawn.total())
    rng = draw.stream(condition)
    if condition == "look":
        return base, base._replace(scene=_with_another_look(base.scene, rng), notes=base.notes | {"condition": "look"})
    if condition == "moved":
        for _ in range(MOVE_TRIES):
            with contextlib.suppress(Rejected):
                moved = sampler.complete(draw, sampler.source.move(draw, rng), collections.Counter())
                return base, moved._replace(notes=moved.notes | {"condition": "moved"})
        logging.getLogger(__name__).warning("Scene %d has no room to move anything, so it stays as it is.", number)
    return base, base


def _with_another_look(scene: Scene, rng: np.random.Generator) -> Scene:
    """Loose things keep their colors, which instructions name. A door that moves still matches those that do not."""

    @functools.cache
    def coat(color: tuple[float, ...], size_m: float) -> Material:
        hue = (colorsys.rgb_to_hsv(*color)[0] + rng.uniform(0.25, 0.75)) % 1
        color = colorsys.hsv_to_rgb(hue, rng.uniform(0.1, 0.4), rng.uniform(0.7, 1))
        return Material(color, _swirls(int(rng.integers(SWIRLS))), size_m)

    def painted(things: tuple[Thing, ...]) -> tuple[Thing, ...]:
        return tuple(
            item._replace(material=coat(tuple(item.material.color), item.material.texture_size_m)) for item in things
        )

    light, leaves = rng.uniform(*BRIGHTNESS) * np.array(pick(rng, TINTS)), len(scene.handles)
    return rounded(
        scene._replace(
            fixtures=painted(scene.fixtures),
            handles=painted(scene.handles),
            props=painted(scene.props[:leaves]) + scene.props[leaves:],
            lighting=scene.lighting._replace(
                ambient=light * scene.lighting.ambient, color=light * scene.lighting.color
            ),
        )
    )


@functools.cache
def _swirls(variant: int) -> Texture:
    """Wavy bands. It is none of `textures.PATTERNS`, so training never draws it."""
    rng, (v, u) = np.random.default_rng(variant), 2 * np.pi * np.indices((SIDE, SIDE)) / SIDE
    (across, down, waves), bend = rng.integers(1, 4, 3), rng.uniform(1.5, 3)
    bands = np.tanh(4 * np.sin(across * u + down * v + bend * (np.sin(waves * u) + np.cos(v))))
    return Texture(np.round(255 * (0.82 + 0.18 * bands)).astype(np.uint8)[..., None].repeat(3, axis=-1))
