"""The option `--image-size`."""

import re

from mbjax.core.errors import InputError


def parse_size(text: str) -> tuple[int, int]:
    if not (size := re.fullmatch(r"\s*(\d+)\s*[xX\N{MULTIPLICATION SIGN}]\s*(\d+)\s*", text)):
        raise InputError(f"--image-size must look like 624x352, not {text!r}.")
    return int(size[1]), int(size[2])


def size_overrides(text: str | None) -> list[str]:
    if text is None:
        return []
    width, height = parse_size(text)
    return [f"CameraConfig.width = {width}", f"CameraConfig.height = {height}"]
