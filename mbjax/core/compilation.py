"""How programs are compiled, and kept between commands."""

import importlib.metadata
import os
import pathlib
import sys
import warnings

MAX_BYTES = 4 * 2**30
FUSIONS = "--xla_cpu_experimental_ynn_fusion_type"


def avoid_faulty_sums() -> None:
    """On a CPU, jaxlib 0.10.2 and 0.11 hand sums to a library that gets some wrong and crashes on others.

    See jax-ml/jax#39103 and #39257. XLA reads its flags once, when JAX is first used.
    """
    flags, jaxlib = os.environ.get("XLA_FLAGS", ""), next(iter(importlib.metadata.distributions(name="jaxlib")), None)
    if FUSIONS in flags or not jaxlib or not jaxlib.version.startswith(("0.10.", "0.11.")):
        return
    os.environ["XLA_FLAGS"] = f"{flags} {FUSIONS}=-reduce".strip()
    if (bridge := sys.modules.get("jax._src.xla_bridge")) and bridge.backends_are_initialized():
        warnings.warn(f"Import mbjax before using JAX, or jaxlib {jaxlib.version} may crash on a CPU.", stacklevel=3)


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
