"""What an imported object is called: by Objaverse's metadata, or else by its file or folder."""

import functools
import gzip
import json
import logging
import pathlib
import re
import zlib
from typing import Any

FOLDERS_UP = 2
FILLER = re.compile(
    r"(model|object|asset|scene|source|scan|export|texture|visual)s?|mesh(es)?|(non|un)?textured|collision|untitled"
    r"|normalized|simple|poisson|google|copy|final|obj|stl|glbs?|gltf|mjcf|xml|lod|[^\W\d]"
)
HASH = re.compile(r"(?=[a-f-]*\d)(?=[\d-]*[a-f])[\da-f]{8}[\da-f-]*|[\da-f]{16,}|(?=(?:[a-z]*\d+[a-z]){2})[a-z\d]{20,}")

logger = logging.getLogger(__name__)


def nouns_of(name: str) -> tuple[str, ...]:
    """The name, then its head noun: "can" for both "soup can" and "can of soup"."""
    head = re.split(r" (?:of|with|for|in|on|by|from) ", name)[0].split()[-1]
    return tuple(dict.fromkeys([name, head]))


def find_name(path: pathlib.Path) -> str | None:
    for text in (*_objaverse_names(path), path.stem, *(folder.name for folder in path.parents[:FOLDERS_UP])):
        if name := _clean(text):
            return name
        if HASH.search(text.lower()):  # The folders above a hash hold many things, and name none of them.
            break
    return None


def forget_metadata() -> None:
    """The user may have downloaded more of it since it was read."""
    _titles.cache_clear()
    _categories.cache_clear()


def _clean(text: str) -> str:
    text = re.sub(r"\(.*?\)|\[.*?\]|['\u2019]", "", text)
    chunks = [chunk for chunk in re.split(r"[_\s.]+", text) if not HASH.fullmatch(chunk.lower())]
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(chunks)).lower())
    return " ".join(word for word in words if not (word.isascii() and FILLER.fullmatch(word)))


def _objaverse_names(path: pathlib.Path) -> list[str]:
    """For `glbs/SHARD/UID.glb`: its LVIS category, which is a plain noun, then the title that its author gave it."""
    if path.parent.parent.name != "glbs":
        return []
    root = path.parents[2]
    if category := _categories(root / "lvis-annotations.json.gz").get(path.stem):
        return [category]
    return [_titles(root / "metadata" / f"{path.parent.name}.json.gz").get(path.stem) or ""]


@functools.lru_cache(2)  # Files come in order, so each shard is read once.
def _titles(path: pathlib.Path) -> dict[str, str]:
    return {uid: notes.get("name") for uid, notes in _read(path).items()}


@functools.lru_cache(2)
def _categories(path: pathlib.Path) -> dict[str, str]:
    return {uid: category for category, uids in _read(path).items() for uid in uids}


def _read(path: pathlib.Path) -> dict[str, Any]:
    try:
        return json.loads(gzip.decompress(path.read_bytes())) if path.exists() else {}
    except (OSError, EOFError, ValueError, zlib.error) as error:
        logger.warning("Cannot read the names in %s: %s", path, error)
        return {}
