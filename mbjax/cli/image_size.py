"""The option `--image-size`."""

import re

from mbjax.core.errors import InputError


def size_overrides(text: str | None) -> list[str]:
    if text is None:
        return []
    if not (size := re.fullmatch(r"\s*(\d+)\s*[xX\N{MULTIPLICATION SIGN}]\s*(\d+)\s*", text)):
        raise InputError(f"--image-size must look like 624x352, not {text!r}.")
    return [f"CameraConfig.width = {int(size[1])}", f"CameraConfig.height = {int(size[2])}"]
