"""Draws single shots of many scenes, each in a style of its own. Nothing is drawn ahead, since no shot has a second."""

import functools
import itertools
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Float, Int, UInt8, UInt32

from mbjax.core.arrays import pad_rows, take, to_host
from mbjax.core.numeric import AnyArray, floats
from mbjax.sim.assets.asset import WHITE, Asset
from mbjax.sim.assets.materials import Material
from mbjax.sim.filming import Rig, followed, pose_shot, things_of
from mbjax.sim.render.mipmaps import texel_chain, texture_handle
from mbjax.sim.render.renderer import Backdrop, Renderer, Shots
from mbjax.sim.render.shelves import Shelf
from mbjax.sim.render.stage import Lighting, Paints, Patches, Stage, count_patches, cut_patches
from mbjax.sim.robots.robot import Robot
from mbjax.sim.scenes.restyling import KEPT, Style
from mbjax.sim.scenes.scene import MAX_PROPS, Configuration, Scene

# On each device: 117 MB of meshes, which is some dozens of houses, and 64 MB of textures.
SHELF_PATCHES, SHELF_TEXELS = 2**16, 2**24
SMALLEST = np.array([256, 32])  # Patches and things that a shot has room for.
SHOTS_PER_CALL = 8  # On each device, at the least.


class Outfit(NamedTuple):
    """What is the same in every style of a scene."""

    assets: tuple[Asset, ...]
    patches: Int[np.ndarray, " thing"]  # How many each has.
    poses: Float[np.ndarray, "thing 7"]
    follows: Int[np.ndarray, " thing"]
    base_pose: Float[np.ndarray, "7"]
    kept: tuple[Material, ...]
    material: Int[np.ndarray, " thing"]  # Among the robot's, the kept ones and then the style's.


class Snapshot(NamedTuple):
    outfit: Outfit
    style: Style
    now: Configuration


class _Packed(NamedTuple):
    """Snapshots in arrays of fixed sizes, which point into the shelves."""

    rows: Int[AnyArray, "shot patch"]
    owner: Int[AnyArray, "shot patch"]
    poses: Float[AnyArray, "shot thing 7"]
    paints: Paints
    lighting: Lighting
    rig: Rig
    now: Configuration


class Photographer:
    """Uses all of this host's devices. Threads may share one."""

    def __init__(self, robot: Robot, renderer: Renderer) -> None:
        self.robot, self.renderer, self._lock = robot, renderer, threading.Lock()
        mesh, whole, split = Mesh(jax.local_devices(), "shot"), PartitionSpec(), PartitionSpec("shot")
        self._size, self._room = mesh.size * max(renderer.tuning.shots, SHOTS_PER_CALL), SMALLEST
        self._meshes = Shelf(cut_patches, next(iter(robot.looks.values())), SHELF_PATCHES, NamedSharding(mesh, whole))
        self._textures = Shelf(texel_chain, WHITE, SHELF_TEXELS, NamedSharding(mesh, whole))
        self._draw = renderer.compile(
            jax.shard_map(self.draw, mesh=mesh, in_specs=(whole, whole, split), out_specs=split, check_vma=False)
        )

    def outfit(self, scene: Scene, coats: Int[np.ndarray, " thing"]) -> Outfit:
        """The coats are those of the scene's `Setting`."""
        assets, places, materials = zip(*things_of(self.robot, scene), strict=True)
        links, keeps = len(self.robot.looks), coats == KEPT
        return Outfit(
            assets=assets,
            patches=np.array(list(map(count_patches, assets))),
            poses=floats(places),
            follows=pad_rows(followed(self.robot, scene), len(assets), "edge"),
            base_pose=scene.setup.base_pose,
            kept=tuple(itertools.compress(materials[links:], keeps)),
            material=np.append(np.zeros(links, int), np.where(keeps, keeps.cumsum(), 1 + keeps.sum() + coats)),
        )

    def shoot(self, snapshots: Sequence[Snapshot]) -> UInt8[np.ndarray, "camera shot height width 3"]:
        """At least one. All their styles have the same number of cameras."""
        parts = [self._start(snapshots[at : at + self._size]) for at in range(0, len(snapshots), self._size)]
        return np.concatenate([to_host(part).swapaxes(0, 1) for part in parts], axis=1)[:, : len(snapshots)]

    def draw(
        self, patches: Patches, texels: UInt32[Array, " texel"], packed: _Packed
    ) -> UInt8[Array, "shot camera height width 3"]:
        """A pure function."""

        def one(arguments: tuple[_Packed, Shots]) -> Array:
            own, shot = arguments
            stage = Stage(patches, own.rows, own.owner, own.poses, own.paints, texels, own.lighting)
            return self.renderer.draw(stage, take(shot, None), Backdrop.none(stage)).color[0]

        shots = jax.vmap(functools.partial(pose_shot, self.robot))(packed.poses, packed.rig, packed.now)
        together = self.renderer.tuning.views
        color = jax.lax.map(one, (packed, shots), batch_size=together if together > 1 else None)
        return jax.lax.bitcast_convert_type(color, jnp.uint8)[..., :3]

    def _start(self, snapshots: Sequence[Snapshot]) -> UInt8[Array, "shot camera height width 3"]:
        with self._lock:
            packed = self._pack(snapshots)
            return self._draw(self._meshes.rows, self._textures.rows, packed)

    def _pack(self, snapshots: Sequence[Snapshot]) -> _Packed:
        """Stocks the shelves. A padding shot has no patches, so it costs next to nothing."""
        outfits, styles, now = zip(*snapshots, strict=True)
        assets = [asset for outfit in outfits for asset in outfit.assets]
        self._meshes.stock(assets)
        starts = np.array([self._meshes.starts[asset] for asset in assets])
        places, follows, counts = (
            np.concatenate([getattr(outfit, field) for outfit in outfits]) for field in ("poses", "follows", "patches")
        )
        _, things = sizes = np.array([(outfit.patches.sum(), len(outfit.assets)) for outfit in outfits]).T
        # Padding changes no pixel, so the room only ever grows, and few sizes are compiled.
        self._room = np.maximum(self._room, 2 ** np.ceil(np.log2(sizes.max(1))).astype(int))
        per_patch, per_thing = map(self._spreader, sizes, self._room)
        joints, prop_poses = zip(*now, strict=True)
        per_prop = self._spreader(np.array(list(map(len, prop_poses))), MAX_PROPS)

        def per_shot(*leaves: np.ndarray) -> np.ndarray:
            return pad_rows(np.array(leaves), self._size, "edge")

        return _Packed(
            rows=per_patch(_runs(starts, counts), -1),
            owner=per_patch(_runs(np.zeros_like(things), things).repeat(counts), 0),
            poses=per_thing(places, 1),
            paints=Paints(*(per_thing(field, 1) for field in self._paints(snapshots, assets))),
            lighting=jax.tree.map(per_shot, *(style.lighting for style in styles)),
            rig=Rig(
                per_shot(*(outfit.base_pose for outfit in outfits)),
                jax.tree.map(per_shot, *(style.cameras for style in styles)),
                per_thing(follows, -1),
            ),
            now=Configuration(per_shot(*joints), per_prop(np.concatenate(prop_poses), 1)),
        )

    def _paints(self, snapshots: Sequence[Snapshot], assets: Sequence[Asset]) -> Paints:
        """Of all their things, end to end."""
        materials, chosen = [], []
        for outfit, style, _ in snapshots:
            chosen.append(outfit.material + len(materials))
            materials += [style.robot_material, *outfit.kept, *style.materials]
        textures = [material.texture for material in materials] + [asset.image for asset in assets]
        self._textures.stock(textures)
        handles = {item: texture_handle(item, self._textures.starts[item]) for item in set(textures)}
        texture, image = np.split(np.array([handles[item] for item in textures], np.int32), [len(materials)])
        return take(Paints.of(materials, texture, texture), np.concatenate(chosen))._replace(image=image)

    def _spreader(self, lengths: Int[np.ndarray, " shot"], room: int) -> Callable[[np.ndarray, int], np.ndarray]:
        """A function that cuts rows into a run of these lengths for each shot, and pads the runs with a value."""
        real = np.arange(room) < pad_rows(lengths, self._size)[:, None]

        def spread(rows: np.ndarray, fill: int) -> np.ndarray:
            padded = np.full((*real.shape, *rows.shape[1:]), fill, rows.dtype)
            padded[real] = rows
            return padded

        return spread


def _runs(starts: Int[np.ndarray, " run"], lengths: Int[np.ndarray, " run"]) -> Int[np.ndarray, " row"]:
    """So many numbers from each start, joined."""
    return (np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())).astype(np.int32)
