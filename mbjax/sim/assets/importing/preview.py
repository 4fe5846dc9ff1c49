"""A picture of an item's looks, beside its colliders and its best grasps."""

import dataclasses

import numpy as np
from jaxtyping import UInt8
from PIL import Image

from mbjax.sim import poses
from mbjax.sim.assets import meshes
from mbjax.sim.assets.asset import Asset, Texture
from mbjax.sim.assets.colliders import Shape
from mbjax.sim.assets.grasps import OPENING_M, THROAT_M, TIP_M
from mbjax.sim.assets.item import Item
from mbjax.sim.render.stills import portrait

SHOWN_GRASPS, LINE_M, IMAGE_SIDE = 3, 0.0012, 256
COLLIDER_COLORS = np.array([(0.35, 0.55, 0.85), (0.5, 0.72, 0.9), (0.4, 0.72, 0.68)])
GRASP_COLOR = (0.9, 0.2, 0.1)


def preview(item: Item) -> UInt8[np.ndarray, "height width 3"]:
    parts = [
        _solid(shape, size).moved(pose).colored(COLLIDER_COLORS[number % len(COLLIDER_COLORS)])
        for number, (shape, size, pose) in enumerate(zip(*item.asset.colliders, strict=True))
    ]
    hands = [_hand(grasp) for grasp in item.grasps[:SHOWN_GRASPS]] if "pickup" in item.uses else []
    # A full-size image would need a larger stage, which is compiled apart.
    image = Texture(np.asarray(Image.fromarray(item.asset.image.pixels).resize((IMAGE_SIDE, IMAGE_SIDE))))
    return np.hstack([portrait(dataclasses.replace(item.asset, image=image)), portrait(Asset.of(parts + hands))])


def _solid(shape: int, size: np.ndarray) -> meshes.Mesh:
    return meshes.box(size) if shape == Shape.BOX else meshes.capsule(size[0], size[1] if shape == Shape.CAPSULE else 0)


def _hand(grasp: poses.Pose) -> meshes.Mesh:
    """Two open fingers, the palm and the wrist."""
    reach, palm = OPENING_M / 2, -THROAT_M - LINE_M
    fingers = [
        meshes.box((LINE_M, LINE_M, (TIP_M - palm) / 2), (0, side * reach, (TIP_M + palm) / 2)) for side in (1, -1)
    ]
    across = meshes.box((LINE_M, reach, LINE_M), (0, 0, palm))
    wrist = meshes.box((LINE_M, LINE_M, 0.008), (0, 0, palm - 0.008))
    return meshes.join([*fingers, across, wrist]).moved(grasp).colored(GRASP_COLOR)
