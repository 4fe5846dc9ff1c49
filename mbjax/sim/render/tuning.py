"""How the rasterizer cuts up its work on each kind of hardware. None of this changes what is drawn."""

from typing import Any, NamedTuple

from mbjax.sim.render.raster import Tiling

SMALL_IMAGE_PX = 128 * 128

CPU_OPTIONS = {
    # The first pass drops optimization barriers before fusion, and XLA then repeats the costly edge tests for every
    # attribute. The second splits small loops over threads, which costs more than drawing a shot on each core.
    "xla_disable_hlo_passes": "cse_barrier_expander,cpu-parallel-task-assigner",
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_enable_fast_min_max": True,
}


class Tuning(NamedTuple):
    shots: int  # In one call.
    views: int  # Rasterized together.
    chunk: int  # Patches that are posed and binned together.
    tiling: Tiling
    shadow_tiling: Tiling
    compiler_options: dict[str, Any] | None = None


def tune_for(platform: str, width: int, height: int, shadow_side: int = 512) -> Tuning:
    """A CPU wants work that stays in its cache, and an accelerator wants much at once."""
    small = width * height <= SMALL_IMAGE_PX
    if platform == "cpu":
        # With more than one such tile at a time, XLA wakes other threads, which costs more than they save.
        fine = Tiling(side=16, turn=8, group=1)
        tiling = fine if small else Tiling(side=32, turn=8, group=2)
        return Tuning(
            shots=1,
            views=1,
            chunk=32,
            tiling=tiling,
            shadow_tiling=fine if shadow_side**2 <= SMALL_IMAGE_PX else Tiling(side=32, turn=8, group=1),
            compiler_options=CPU_OPTIONS,
        )
    shots = max(min(2**24 // (width * height), 64), 1)
    tiling = Tiling(side=8 if small else 16, turn=8, group=8192)
    return Tuning(shots, views=shots, chunk=128, tiling=tiling, shadow_tiling=tiling)
