"""Skills: the moves that bring something about, at the speeds of section 5 of MolmoBot."""

import jax.numpy as jnp
from jaxlie import SE3

from mbjax.core.config import NonNegative, Positive, record
from mbjax.sim.planning.plan import Move, Phase


@record
class SkillConfig:
    travel_m_s: Positive = 0.2
    careful_m_s: Positive = 0.08
    pregrasp_m: Positive = 0.04
    lift_m: Positive = 0.08
    settle_s: NonNegative = 0.1
    close_s: Positive = 0.5


def pick(config: SkillConfig, grasp: SE3) -> list[Move]:
    def above(height_m: float) -> SE3:
        return SE3.from_translation(jnp.array([0, 0, height_m])) @ grasp

    return [
        Move(Phase.PREGRASP, above(config.pregrasp_m), config.travel_m_s),
        Move(Phase.GRASP, grasp, config.careful_m_s, config.settle_s),
        Move(Phase.CLOSE, wait_s=config.close_s, closed=True),
        Move(Phase.LIFT, above(config.lift_m), config.careful_m_s, config.settle_s, closed=True, carrying=True),
    ]
