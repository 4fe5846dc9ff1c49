"""One scene as an ordinary MuJoCo model, with no slots. It opens in MuJoCo's viewer and renderer."""

from collections.abc import Mapping, Sequence

import mujoco
import numpy as np

from mbjax.core.arrays import take
from mbjax.sim import poses
from mbjax.sim.assets.asset import WHITE, Texture
from mbjax.sim.assets.meshes import Look, Mesh
from mbjax.sim.assets.things import Thing
from mbjax.sim.physics.contacts import SURFACE, add_sensors, prop_name
from mbjax.sim.robots.robot import COLLIDER_GROUP, LOOKS_GROUP
from mbjax.sim.scenes.goals import MAX_MOVING
from mbjax.sim.scenes.scene import PARTNER, WORLD, Dynamics, Hinges, Scene

SLIPPERY = (0.01, 0, 0)  # MuJoCo takes the larger of two frictions, so with this a prop's own applies to furniture.
# As stiff as the maker's finger pads. At MuJoCo's default, what falls 10 cm sinks through the floor of a pot.
RIGID = {"solref": (0.004, 1), "solimp": (0.95, 0.99, 0.001, 0.5, 2)}
SOLID = {"contype": 1, "conaffinity": 1, "group": COLLIDER_GROUP, **RIGID}
ROBOT_BIT = 2
LIGHT_DISTANCE_M = 1.2


def add_contacts(spec: mujoco.MjSpec, scene: Scene, hands: Sequence[str]) -> None:
    """Puts the robot of `spec` in the scene, among all of its colliders. `hands` names the bodies with fingers."""
    base, links = spec.worldbody.first_body(), spec.bodies[1:]
    base.pos, base.quat = np.split(scene.setup.base_pose, [3])
    for link in links:
        link.gravcomp = 1
    for geom in spec.geoms:
        geom.contype |= ROBOT_BIT * bool(geom.contype)
    spec.compiler.degree = False
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), friction=SLIPPERY, **SOLID)
    for slot, thing in enumerate(scene.props):
        _add_prop(spec.worldbody.add_body(name=prop_name(slot)), thing, *take((scene.dynamics, scene.hinges), slot))
    for slot in range(len(scene.props), MAX_MOVING if scene.goals else PARTNER + 1):
        spec.worldbody.add_body(name=prop_name(slot))
    surface, number = spec.worldbody.add_body(name=SURFACE), 0
    for thing in (*scene.fixtures, *scene.decor):
        body = spec.worldbody.add_body()
        for collider in zip(*thing.asset.colliders.moved(thing.pose), strict=True):
            _add_collider(surface if number == scene.surface else body, *collider, SLIPPERY)
            number += 1
    add_sensors(spec, hands, scene.goals is not None)


def _add_prop(body: mujoco.MjsBody, thing: Thing, dynamics: Dynamics, hinge: Hinges) -> None:
    body.pos, body.quat = np.split(thing.pose, [3])
    body.explicitinertial = True
    body.ipos = dynamics.center
    body.mass = dynamics.mass_kg
    body.inertia = dynamics.inertia
    if hinge.travel:
        kind, body.gravcomp = (
            mujoco.mjtJoint.mjJNT_SLIDE if hinge.slides else mujoco.mjtJoint.mjJNT_HINGE,
            float(hinge.counterweighted),
        )
        forces = {"stiffness": float(hinge.stiffness), "damping": float(hinge.damping), "frictionloss": hinge.friction}
        body.add_joint(type=kind, axis=hinge.axis, range=hinge.limits, **forces)
    else:
        body.add_freejoint()
    for collider in zip(*thing.asset.colliders, strict=True):
        geom = _add_collider(body, *collider, (dynamics.friction, 0, 0))
        # A drawer's tray lies inside the one box that stands for its cabinet, so it touches only what moves freely.
        geom.contype, geom.conaffinity = (0, ROBOT_BIT) if hinge.travel else (1 | ROBOT_BIT, 1)


def add_looks(spec: mujoco.MjSpec, scene: Scene, mounts: Mapping[int, tuple[str, poses.Pose]]) -> None:
    """After `add_contacts`. For each link with a camera, `mounts` gives a body and the link's pose in that body.

    A geom's `userdata` numbers its thing among the props, fixtures and decor.
    """
    for number, thing in enumerate((*scene.props, *scene.fixtures, *scene.decor)):
        moves = number < len(scene.props)
        body = (
            spec.body(prop_name(number)) if moves else spec.worldbody.add_body(pos=thing.pose[:3], quat=thing.pose[3:])
        )
        add_thing(spec, body, thing, number)
    for slot, handle in enumerate(scene.handles):
        add_thing(spec, spec.body(prop_name(slot)), handle, slot)
    for i, (link, pose, fov_y_rad) in enumerate(zip(*scene.setup.cameras[:3], strict=True)):
        name, body_from_link = ("world", poses.upright()) if link == WORLD else mounts[link]
        pose = poses.compose(body_from_link, pose)
        camera = spec.body(name).add_camera(name=f"camera{i}", pos=pose[:3], quat=pose[3:], fovy=np.degrees(fov_y_rad))
        if (intrinsics := scene.setup.cameras.intrinsics) is not None:
            camera.sensor_size, camera.focal_length = (1, 1), intrinsics[i, :2]
            camera.principal_length = -intrinsics[i, 2:]
    _add_lights(spec, scene)


def add_thing(spec: mujoco.MjSpec, body: mujoco.MjsBody, thing: Thing, number: int) -> None:
    """Adds a mesh for each color and texture that the thing has."""
    mesh, material = thing.asset.mesh, thing.material
    looks, parts = np.unique(np.column_stack([mesh.look, mesh.color]), axis=0, return_inverse=True)
    for part, (look, *color) in enumerate(looks):
        name, own = f"looks{len(spec.meshes)}", take(mesh, parts == part)
        texture = {Look.MATERIAL: material.texture, Look.IMAGE: thing.asset.image}.get(look, WHITE)
        tint, size_m = (material.color, material.texture_size_m) if look == Look.MATERIAL else (1, 1)
        paint = spec.add_material(
            name=name,
            rgba=np.append(np.multiply(color, tint), 1),
            specular=material.gloss,
            shininess=material.shininess,
        )
        if len(texture.pixels) > 1:
            paint.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = _texture(spec, texture)
        _add_mesh(spec, name, own._replace(uv=own.uv / size_m))
        unseen = {"contype": 0, "conaffinity": 0, "mass": 0, "group": LOOKS_GROUP}
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, material=name, userdata=[number], **unseen)


def _add_collider(
    body: mujoco.MjsBody, shape: int, size: np.ndarray, pose: poses.Pose, friction: tuple[float, ...]
) -> mujoco.MjsGeom:
    return body.add_geom(type=mujoco.mjtGeom(shape), size=size, pos=pose[:3], quat=pose[3:], friction=friction, **SOLID)


def _add_mesh(spec: mujoco.MjSpec, name: str, mesh: Mesh) -> None:
    mesh = take(mesh, np.arange(max(len(mesh.look), 2)) % len(mesh.look))  # MuJoCo wants four vertices.
    added = spec.add_mesh(name=name, inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL)
    added.uservert, added.usernormal, added.usertexcoord = mesh.corners.ravel(), mesh.normals.ravel(), mesh.uv.ravel()
    added.userface = np.arange(3 * len(mesh.look))


def _texture(spec: mujoco.MjSpec, texture: Texture) -> str:
    if spec.texture(texture.digest) is None:
        side = len(texture.pixels)
        added = spec.add_texture(name=texture.digest, type=mujoco.mjtTexture.mjTEXTURE_2D, width=side, height=side)
        added.data = texture.pixels.tobytes()
    return texture.digest


def _add_lights(spec: mujoco.MjSpec, scene: Scene) -> None:
    lighting = scene.lighting
    spec.visual.headlight.diffuse = spec.visual.headlight.specular = (0, 0, 0)
    spec.visual.headlight.ambient = 1.15 * lighting.ambient
    spec.stat.center, spec.stat.extent = lighting.focus, 1
    spec.visual.map.znear = 0.005
    for i, (position, color) in enumerate(zip(lighting.position, lighting.color, strict=True)):
        # OpenGL lights each vertex, and a wall has only four, so every light is directional. Each is moved in under
        # the ceiling, which in MuJoCo would shadow the room from behind.
        toward = (position - lighting.focus) / np.linalg.norm(position - lighting.focus)
        spec.worldbody.add_light(
            type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
            pos=lighting.focus + LIGHT_DISTANCE_M * toward,
            dir=-toward,
            diffuse=color,
            specular=color,
            castshadow=i == 0,
            active=color.any(),
        )
