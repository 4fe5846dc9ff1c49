"""A folder of images as textures."""

import functools
import os

import numpy as np
from etils import epath
from PIL import Image, ImageOps

from mbjax.core.arrays import digest_of
from mbjax.core.errors import InputError
from mbjax.core.folders import local_path
from mbjax.sim.assets.asset import Texture
from mbjax.sim.assets.importing.files import find_files

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
SIDE, CACHED_TEXTURES = 256, 256


def to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Pillow would clip 16-bit gray, not scale it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert("RGBA").convert("RGB")


class Pictures:
    """The images at any depth of a folder, in the order of their names. Each is read when it is first used."""

    def __init__(self, folder: epath.PathLike) -> None:
        folder = local_path(folder)
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder of images.")
        self.paths = find_files(folder, SUFFIXES)
        if not self.paths:
            raise InputError(f"{folder} holds no images. They must end in {', '.join(SUFFIXES)}.")
        self.digest = digest_of(
            os.fsencode(f"{path.relative_to(folder).as_posix()}\0{path.stat().st_size}\0") for path in self.paths
        )
        self._texture = functools.lru_cache(CACHED_TEXTURES)(self._read)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Texture:
        return self._texture(index)

    def _read(self, index: int) -> Texture:
        path = self.paths[index]
        try:
            with Image.open(path) as image:
                image.draft("RGB", (2 * SIDE, 2 * SIDE))  # A large JPEG decodes many times faster at a smaller scale.
                return Texture(np.array(ImageOps.fit(to_rgb(ImageOps.exif_transpose(image)), (SIDE, SIDE))))
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            raise InputError(f"Cannot read the image {path}: {error}. Mend or remove it.") from None
