"""Keeps compiled programs between commands."""

import os
import pathlib

MAX_BYTES = 4 * 2**30


def cache_folder() -> pathlib.Path:
    """Where mbjax keeps what it can make or fetch again."""
    return pathlib.Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "mbjax"


def keep_compiled_programs() -> None:
    """Turns JAX's persistent cache on, with a bound on its size, unless the user has set it up or turned it off."""
    import jax

    settings = jax.config.values
    if settings["jax_compilation_cache_dir"] is not None or not settings["jax_enable_compilation_cache"]:
        return
    folder = cache_folder() / "compiled"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Whoever can write here can run code as this user.
        for entry in folder.glob("*-cache"):
            # JAX writes an entry in place and then its time. One that a kill cut short would fail all later writes.
            if not entry.with_name(entry.name.removesuffix("cache") + "atime").exists():
                entry.unlink(missing_ok=True)
    except OSError:
        return  # A read-only home only costs time.
    jax.config.update("jax_compilation_cache_dir", str(folder))
    if settings["jax_compilation_cache_max_size"] < 0:
        jax.config.update("jax_compilation_cache_max_size", MAX_BYTES)
