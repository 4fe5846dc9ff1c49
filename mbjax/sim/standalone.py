"""One scene as an ordinary MuJoCo model: compiled afresh, with no slots and with MuJoCo's own collision filtering.

It opens in MuJoCo's viewer and renderer. Tests and benchmarks hold the fast path against it.
"""

import mujoco
import numpy as np

from mbjax.core.arrays import take
from mbjax.sim.assets.bank import Bank, Patches, pack_patches
from mbjax.sim.physics.loading import prop_inertia
from mbjax.sim.physics.template import IMPRATIO, SOLIMP, SOLREF
from mbjax.sim.robots.robot import COLLIDER_GROUP, LOOKS_GROUP, Robot
from mbjax.sim.scenes.scene import WORLD, Instances, Scene

# Everything collides with everything, except the robot with itself.
ROBOT_MASKS, OTHER_MASKS = {"contype": 2, "conaffinity": 1}, {"contype": 1, "conaffinity": 3}
LIGHT_DISTANCE_M = 1.2


def scene_spec(robot: Robot, bank: Bank, scene: Scene) -> mujoco.MjSpec:
    """For a scene without padding. A visual geom's `userdata` holds its label in the renderer's segmentation."""
    spec = robot.spec()
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, IMPRATIO
    links = spec.bodies[1:]
    links[0].pos, links[0].quat = np.split(scene.base_pose, [3])
    for item in [*spec.cameras, *spec.sites, *(geom for geom in spec.geoms if geom.group == LOOKS_GROUP)]:
        spec.delete(item)
    for geom in spec.geoms:
        geom.contype, geom.conaffinity = ROBOT_MASKS.values()
        geom.solref, geom.solimp = SOLREF, SOLIMP
    contact = {"group": COLLIDER_GROUP, "solref": SOLREF, "solimp": SOLIMP, **OTHER_MASKS}
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), **contact)

    props = len(scene.mass_kg)
    things = [take(group, i) for group in (scene.props, scene.fixtures) for i in range(len(group.asset))]
    for label, thing in enumerate(things):
        body = spec.worldbody.add_body(name=f"thing{label}", pos=thing.pose[:3], quat=thing.pose[3:])
        grip = {}
        if label < props:
            body.add_freejoint()
            body.explicitinertial, body.ipos, body.mass = True, (0, 0, 0), scene.mass_kg[label]
            body.inertia = prop_inertia(bank.bounds[thing.asset], scene.mass_kg[label])
            grip = {"priority": 1, "friction": (scene.friction[label], 0, 0)}
        for shape, size, pose in zip(*take(bank.colliders, thing.asset), strict=True):
            if shape:
                body.add_geom(type=mujoco.mjtGeom(shape), size=size, pos=pose[:3], quat=pose[3:], **contact, **grip)
        _add_looks(spec, body, bank.patches, thing.asset, label, thing, bank.textures[thing.texture])

    link_patches = pack_patches(robot.looks())
    for i, link in enumerate(links):
        link.gravcomp = 1
        _add_looks(spec, link, link_patches, i, len(things) + i)
    _add_cameras_and_lights(spec, links, scene)
    return spec


def _add_looks(
    spec: mujoco.MjSpec,
    body: mujoco.MjsBody,
    patches: Patches,
    asset: int,
    label: int,
    material: Instances | None = None,
    texture: np.ndarray | None = None,
) -> None:
    """Adds one mesh geom for each color of the asset."""
    own = patches.first[asset] + np.arange(patches.size[asset])
    colors = np.where(patches.takes_material[own, None], -1, patches.color[own])
    for part, color in enumerate(np.unique(colors, axis=0)):
        name, chosen = f"looks{label}/{part}", own[(colors == color).all(1)]
        corners, normals, uv_m = (
            np.concatenate(np.moveaxis(field[chosen], -1, 1))
            for field in (patches.corners, patches.normals, patches.uv_m)
        )
        real = normals.any((1, 2))
        mesh = spec.add_mesh(name=name, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
        mesh.uservert, mesh.usernormal = corners[real].ravel(), normals[real].ravel()
        mesh.userface = np.arange(3 * real.sum())
        paint = spec.add_material(name=name, rgba=(*color, 1), specular=0.15)
        if color[0] < 0 and material is not None and texture is not None:
            paint.rgba[:3], mesh.usertexcoord = material.color, (uv_m[real] / material.texture_size_m).ravel()
            image = spec.add_texture(
                name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=len(texture), height=len(texture)
            )
            image.data = texture.tobytes()
            paint.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
        body.add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=name,
            material=name,
            userdata=[label],
            group=LOOKS_GROUP,
            contype=0,
            conaffinity=0,
            mass=0,
        )


def _add_cameras_and_lights(spec: mujoco.MjSpec, links: list[mujoco.MjsBody], scene: Scene) -> None:
    for i, (link, pose, fov_y_rad) in enumerate(zip(*scene.cameras, strict=True)):
        mount = spec.worldbody if link == WORLD else links[link]
        mount.add_camera(name=f"camera{i}", pos=pose[:3], quat=pose[3:], fovy=np.degrees(fov_y_rad))
    spec.visual.headlight.diffuse = spec.visual.headlight.specular = (0, 0, 0)
    spec.visual.headlight.ambient = scene.ambient
    spec.stat.center, spec.stat.extent = scene.workspace, 1
    spec.visual.map.znear = 0.005
    for i, (position, color) in enumerate(zip(*scene.lights, strict=True)):
        # Moved in under the ceiling, which in MuJoCo would shadow the room from behind.
        toward = (position - scene.workspace) / np.linalg.norm(position - scene.workspace)
        spec.worldbody.add_light(
            type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
            pos=scene.workspace + LIGHT_DISTANCE_M * toward,
            dir=-toward,
            diffuse=color,
            specular=color,
            castshadow=i == 0,
        )
