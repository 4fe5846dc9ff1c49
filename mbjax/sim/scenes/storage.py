"""Between a scene and named arrays. Assets and textures are named by their digests, and stored apart."""

import functools
from collections.abc import Callable, Sequence

import jax
import numpy as np

from mbjax.core.arrays import from_named, single_precision, to_named
from mbjax.core.numeric import floats
from mbjax.sim.assets.asset import DIGEST_CHARACTERS, Asset, Texture
from mbjax.sim.assets.materials import Material
from mbjax.sim.assets.things import Thing
from mbjax.sim.render.stage import Lighting
from mbjax.sim.scenes.goals import Goals
from mbjax.sim.scenes.scene import Dynamics, Hinges, Scene, Setup

Arrays = dict[str, np.ndarray]
GROUPS = ("props", "handles", "fixtures", "decor")
AMOUNTS = ("texture_size_m", "gloss", "shininess")
OPTIONAL: dict = dict.fromkeys(("setup/cameras/intrinsics", "setup/gains", "hinges/start", "hinges/falls"))


def scene_arrays(scene: Scene) -> Arrays:
    plain: dict = scene._asdict() | {"robot_material": _material_arrays([scene.robot_material])}
    for group in GROUPS:
        things = getattr(scene, group)
        plain[group] = _material_arrays([thing.material for thing in things]) | {
            "asset": _digests([thing.asset for thing in things]),
            "pose": np.reshape([thing.pose for thing in things], (-1, 7)),
        }
    return jax.tree.map(single_precision, to_named(plain))


def scene_parts(scene: Scene) -> dict[str, Asset | Texture]:
    """The assets and textures that its arrays name."""
    things = [thing for group in GROUPS for thing in getattr(scene, group)]
    parts = [
        scene.robot_material.texture,
        *(part for thing in things for part in (thing.asset, thing.material.texture)),
    ]
    return {part.digest: part for part in parts}


class SceneReader:
    """Builds scenes from their arrays, with assets and textures that `fetch` gives for a digest."""

    def __init__(self, fetch: Callable[[str], Arrays]) -> None:
        self._part = functools.lru_cache(4096)(lambda kind, digest: kind.from_arrays(fetch(digest.decode())))

    def __call__(self, arrays: Arrays) -> Scene:
        def parts(kind: type, name: str) -> list:
            return [self._part(kind, row.tobytes()) for row in arrays[name]]

        def materials(group: str) -> list[Material]:
            amounts = (arrays[f"{group}/{name}"] for name in AMOUNTS)
            return list(map(Material, arrays[f"{group}/color"], parts(Texture, f"{group}/texture"), *amounts))

        def things(group: str) -> tuple[Thing, ...]:
            return tuple(map(Thing, parts(Asset, f"{group}/asset"), arrays[f"{group}/pose"], materials(group)))

        return Scene(
            setup=from_named(Setup, OPTIONAL | arrays, "setup/"),
            props=things("props"),
            dynamics=from_named(Dynamics, arrays, "dynamics/"),
            hinges=from_named(Hinges, OPTIONAL | arrays, "hinges/"),
            handles=things("handles"),
            grasps=arrays["grasps"],
            fixtures=things("fixtures"),
            surface=arrays["surface"],
            decor=things("decor"),
            robot_material=materials("robot_material")[0],
            lighting=from_named(Lighting, arrays, "lighting/"),
            goals=from_named(Goals, arrays, "goals/") if "goals/stages" in arrays else None,
        )


def rounded(scene: Scene) -> Scene:
    """In single precision, so that the stored scene is exactly the one that was simulated."""
    numbers = {name: value for name, value in scene._asdict().items() if name not in (*GROUPS, "robot_material")}
    things = {
        group: tuple(thing._replace(pose=floats(thing.pose)) for thing in getattr(scene, group)) for group in GROUPS
    }
    return scene._replace(**jax.tree.map(single_precision, numbers), **things)


def _material_arrays(materials: Sequence[Material]) -> Arrays:
    return {
        "color": floats([material.color for material in materials]).reshape(-1, 3),
        "texture": _digests([material.texture for material in materials]),
        **{name: floats([getattr(material, name) for material in materials]) for name in AMOUNTS},
    }


def _digests(parts: Sequence[Asset | Texture]) -> np.ndarray:
    return np.frombuffer("".join(part.digest for part in parts).encode(), np.uint8).reshape(-1, DIGEST_CHARACTERS)
