"""What the main parts of a thing are painted with."""

from typing import NamedTuple

from mbjax.sim.assets.asset import WHITE, Texture
from mbjax.sim.assets.meshes import Color


class Material(NamedTuple):
    color: Color = (1, 1, 1)
    texture: Texture = WHITE
    texture_size_m: float = 1.0
    gloss: float = 0.15  # The strength of highlights, from 0 to 1,
    shininess: float = 0.125  # and their sharpness, as in MuJoCo.
