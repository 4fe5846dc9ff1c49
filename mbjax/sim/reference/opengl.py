"""Draws reference worlds with MuJoCo's own renderer, at its default quality."""

import functools
import os
import sys
from typing import Any

import mujoco
import numpy as np
from jaxtyping import UInt8

from mbjax.core.errors import InputError

HELP = (
    "Without a GPU or a display, install Mesa's EGL (on Debian: libegl1, libegl-mesa0 and libgl1-mesa-dri), "
    "or choose another kind of context with MUJOCO_GL."
)


@functools.cache
def _context() -> Any:
    """One serves every world, since each draws into a buffer of its own."""
    try:
        if sys.platform == "linux" and "MUJOCO_GL" not in os.environ:
            from mujoco.egl import GLContext  # MuJoCo's default needs a display.

            return GLContext(1, 1)
        return mujoco.GLContext(1, 1)
    except (ImportError, AttributeError, RuntimeError, OSError, mujoco.FatalError) as error:
        raise InputError(f"The reference simulator cannot start OpenGL: {error}. {HELP}") from None


class Screen:
    """The pictures of one model's cameras."""

    def __init__(self, model: mujoco.MjModel, width: int, height: int) -> None:
        _context().make_current()
        model.vis.global_.offwidth, model.vis.global_.offheight = width, height
        self.model, self._viewport = model, mujoco.MjrRect(0, 0, width, height)
        self._scene, self._options = mujoco.MjvScene(model, model.ngeom + 100), mujoco.MjvOption()
        self._options.sitegroup = 0
        self._buffers = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)

    def draw(self, data: mujoco.MjData) -> UInt8[np.ndarray, "camera height width 3"]:
        model, camera = self.model, mujoco.MjvCamera()
        pictures = np.empty((model.ncam, self._viewport.height, self._viewport.width, 3), np.uint8)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._buffers)
        camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        for i, picture in enumerate(pictures):
            camera.fixedcamid = model.camera(f"camera{i}").id
            mujoco.mjv_updateScene(model, data, self._options, None, camera, mujoco.mjtCatBit.mjCAT_ALL, self._scene)
            mujoco.mjr_render(self._viewport, self._scene, self._buffers)
            mujoco.mjr_readPixels(picture, None, self._viewport, self._buffers)
        return pictures[:, ::-1]
