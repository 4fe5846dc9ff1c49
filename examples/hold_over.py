"""A task of one's own: hold an object over a receptacle, as if to pour from it.

mbjax generate fr3/place --tasks examples/hold_over.py --gin "SimConfig.task = 'hold_over'" --out data --episodes 10
"""

import jax.numpy as jnp
from jaxlie import SE3

import mbjax
from mbjax.sim.planning.plan import Move, Phase
from mbjax.sim.scenes.scene import PARTNER, TARGET
from mbjax.sim.tasks import predicates, skills

GAP_M = 0.06  # Between the object's bottom and the receptacle's rim.


def hold_over(attempt: skills.Attempt) -> skills.Route:
    speeds, grasp, bounds = attempt.config, attempt.grasp, attempt.now.bounds
    across = (bounds[PARTNER] - bounds[TARGET]).mean(0)[:2]
    rise_m = bounds[PARTNER, 1, 2] + GAP_M - bounds[TARGET, 0, 2]
    goal = SE3.from_translation(jnp.append(across, rise_m)) @ grasp
    moves = [
        *skills.take_hold(attempt, pregrasp=skills.backed(grasp, speeds.pregrasp_m)),
        Move(Phase.LIFT, skills.level_with(grasp, goal), speeds.careful_m_s, closed=True, carrying=True),
        Move(Phase.PREPLACE, goal, speeds.travel_m_s, wait_s=0.5, closed=True, carrying=True),
    ]
    return skills.Route(moves, goal)


def held_over(facts: predicates.Facts) -> predicates.Truth:
    target, (low, high) = predicates.bounds(facts)
    center = target.mean(0)
    over = ((low < center) & (center < high))[:2].all() & (target[0, 2] > high[2])
    return over & predicates.held(facts) & predicates.partner_stayed(facts)


mbjax.register_task(
    "hold_over",
    roles=("target", "receptacle"),
    wording=["Hold the {target} over the {receptacle}", "Lift the {target} above the {receptacle}."],
    skill=hold_over,
    stages=[predicates.touched, predicates.lifted, held_over],
)
