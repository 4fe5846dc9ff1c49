import dataclasses
import itertools

import jax
import numpy as np
import pytest

import mbjax
from mbjax.cli.gin_files import PRESETS
from mbjax.core.arrays import take
from mbjax.core.errors import InputError
from mbjax.sim import poses
from mbjax.sim.chores import registry
from mbjax.sim.chores.body import body_of
from mbjax.sim.chores.chore import Chore
from mbjax.sim.chores.judge import Ledger, judge, view_of
from mbjax.sim.chores.planar import on_floor
from mbjax.sim.chores.predicates import PREDICATES
from mbjax.sim.physics.contacts import Contacts, Touches
from mbjax.sim.physics.seam import Reading
from mbjax.sim.planning.collision import Obstacles
from mbjax.sim.scenes.arrangement import Split
from mbjax.sim.scenes.scene import Configuration
from mbjax.sim.simulator import Simulator

CHORES = sorted((PRESETS / "chores").glob("*.gin"))
# The stages that SimVLA's suite gives each chore.
STAGES = {
    "mug_to_sink": "at held at in",
    "bowl_to_drawer": "at held open in shut",
    "pour_bottle_into_mug": "at held held poured",
    "mug_and_bowl_to_sink": "at held at in at held at in",
    "bottle_into_fridge": "at held at open on shut",
    "can_out_of_fridge": "at open held shut at on",
    "set_table": "at held at held at on on",
    "clear_table": "at held at in at pushed",
}


def config(*gin, preset="mug_to_sink"):
    return mbjax.data_config(f"kitchen/anubis/{preset}", *gin).sim


def test_all_35_chores_pass_the_checks_and_use_all_13_skills(tmp_path):
    used = set()
    for path in CHORES:
        (tmp_path / "own.gin").write_text(
            f"include '{PRESETS}/parts/kitchen.gin'\ninclude '{path}'\nSimConfig.robot = 'rby1'"
        )
        chore = Chore(mbjax.data_config(str(tmp_path / "own.gin")).sim.kitchen)
        assert chore.config.chore.name == path.stem
        if path.stem in STAGES:
            assert " ".join(stage[0] for stage in chore.stages) == STAGES[path.stem]
        for step in chore.config.chore.steps:  # A role hides the placement of the same name.
            assert step.to is None or step.to != chore.config.objects[step.target].on, path.stem
        used |= {step.skill for step in chore.config.chore.steps}
    assert (len(CHORES), len(used)) == (35, 13)


def steps(*rows):
    return f"ChoreConfig.steps = {[dict(zip(('skill', 'target', 'to'), row.split(), strict=False)) for row in rows]}"


FRIDGE = "KitchenConfig.places = {'sink': ['fridge']}"


@pytest.mark.parametrize(
    ("gin", "message"),
    [
        ([steps("gasp mug")], r"Step 1 \(gasp\) is no skill. Did you mean grasp"),
        ([steps("grasp mugg")], "names 'mugg', which is no object or place. Did you mean mug"),
        ([steps("grasp sink")], "needs an object, and 'sink' is not one"),
        ([steps("drop mug sink")], "needs 'mug' in the left or right hand"),
        ([steps("grasp mug", "drop mug")], "needs a `to`"),
        ([steps("grasp mug", "squeeze mug")], "needs the right hand, which holds 'mug'"),
        ([FRIDGE], r"Step 5 \(drop\) reaches into 'sink', which is shut"),
        ([FRIDGE, steps("open_drawer sink")], "needs a place with a drawer"),
        ([FRIDGE, steps("close_door sink")], "finds 'sink' shut already"),
        (["ChoreConfig.steps = [{'skill': 'grasp', 'target': 'mug', 'options': {'x': 1}}]"], "has no option 'x'"),
        (["KitchenConfig.places = {'sink': ['island']}"], "'island', which a single_wall kitchen does not have"),
        (["KitchenConfig.places = {'sink': ['snik']}"], "unknown placement 'snik'. Did you mean sink"),
        (["KitchenConfig.places = {'sink': ['sink', 'fridge']}"], "do not open alike"),
        (["KitchenConfig.objects = {'mug': {'categories': ['mugs'], 'on': 'table'}}"], "Did you mean mug"),
        (
            ["KitchenConfig.objects = {'mug': {'categories': ['mug'], 'on': 'fridge'}}"],
            "Name that in KitchenConfig.places",
        ),
        (["KitchenConfig.objects = {'mug': {'categories': ['chair'], 'on': 'table'}}"], "only chairs"),
        (["KitchenConfig.opened = ['sink']"], "needs something that opens"),
        (["ChoreConfig.instructions = ['Wash the {cup}']"], "names 'cup'"),
        (["ChoreConfig.success = ['inn', 'mug', 'sink']"], "unknown predicate 'inn'"),
        (["ChoreConfig.success = ['in', 'mug']"], "gives `in` 1 roles, and it takes 2"),
        (["ChoreConfig.success = ['all', 'home']"], "where a list such as"),
        (["ChoreConfig.success = ['all', ['home'], ['not', ['home']]]"], "can never hold"),
        (["SimConfig.robot = 'fr3'"], "KitchenConfig is for anubis"),
        (["CameraConfig.outside = 'free'"], "with their own cameras"),
    ],
)
def test_a_bad_chore_is_refused_by_name(gin, message):
    with pytest.raises(InputError, match=message):
        Chore(config(*gin).kitchen)


def test_a_posture_moves_only_the_joints_that_it_names():
    usual, raised = (
        Simulator(mbjax.data_config(f"kitchen/ai_worker/{name}").sim).robot
        for name in ("mug_to_sink", "mug_into_wall_cabinet")
    )
    assert (usual.home["lift"], raised.home) == (-0.2, usual.home | {"lift": -0.02})
    np.testing.assert_allclose((body_of(raised).home.tools - body_of(usual).home.tools)[:, 2], 0.18, atol=1e-6)


@pytest.mark.parametrize(
    ("robot", "posture", "message"),
    [
        ("ai_worker", {"lift": 0.1}, "outside its range of -0.5 to 0"),
        ("ai_worker", {"lift": -0.6}, "outside its range"),
        ("ai_worker", {"left_arm_1": 0}, "holds still are: lift, head_1, head_2"),
        ("rby1", {"base_x": 1}, "holds still are: torso_0"),
        ("anubis", {"lift": 0}, "holds still are: none"),
    ],
)
def test_a_bad_posture_is_refused(robot, posture, message):
    with pytest.raises(InputError, match=message):
        Simulator(config(f"SimConfig.robot = {robot!r}", f"KitchenConfig.posture = {posture}"))


def test_random_rules_become_tables_with_the_same_truth():
    rng, kitchen = np.random.default_rng(0), config().kitchen
    atoms = [["home"], ["held", "mug"], ["at", "sink"]]

    def draw(depth):
        kind = rng.choice(["all", "any", "not", "atom"]) if depth else "atom"
        return (
            atoms[rng.integers(3)]
            if kind == "atom"
            else [str(kind), *(draw(depth - 1) for _ in range(1 + (kind != "not")))]
        )

    def holds(rule, truths):
        if rule in atoms:
            return truths[rule[0]]
        parts = [holds(part, truths) for part in rule[1:]]
        return {"all": all(parts), "any": any(parts), "not": not parts[0]}[rule[0]]

    for rule in (draw(3) for _ in range(40)):
        chore = dataclasses.replace(kitchen.chore, stages=tuple(atoms), success=atoms[0], abort=rule)
        goals = Chore(dataclasses.replace(kitchen, chore=chore)).goals(None)
        names = [list(PREDICATES)[number] for number in goals.conditions[:3, 0]]
        for signs in itertools.product((1, -1), repeat=3):
            satisfied = any(clause.any() and (clause * signs >= 0).all() for clause in goals.abort[:, :3])
            assert satisfied == holds(rule, {name: sign > 0 for name, sign in zip(names, signs, strict=True)})


def test_the_documented_chore_and_skill_pass_the_checks(tmp_path):
    page = (PRESETS.parents[1] / "docs/kitchens.md").read_text()
    for language, name in (("gin", "own.gin"), ("python", "own.py")):
        (tmp_path / name).write_text(page.split(f"```{language}\n")[1].split("```")[0])
    assert Chore(mbjax.data_config(str(tmp_path / "own.gin")).sim.kitchen).acts[-1].call.arm == 0
    assert mbjax.load_tasks(tmp_path / "own.py") == ["show"]
    del registry.SKILLS["show"]


def test_a_file_may_add_a_skill(tmp_path):
    (tmp_path / "skills.py").write_text(
        "from mbjax.sim.chores.registry import skill\n"
        "@skill('Wait by the {target}.', leads_to='at')\n"
        "def linger(actor, call, seconds=1.0):\n"
        "    yield actor.pause(seconds)\n"
    )
    try:
        assert mbjax.load_tasks(tmp_path / "skills.py") == ["linger"]
        chore = Chore(config(steps("linger sink")).kitchen)
    finally:
        registry.SKILLS.pop("linger", None)
    assert (chore.acts[0].sentence, chore.stages) == ("Wait by the {sink}.", [["at", "sink"]])


@pytest.mark.slow
def test_progress_latches_in_order_and_success_must_last():
    simulator = Simulator(config(preset="mug_and_bowl_to_sink"))
    scene, robot = simulator.sampler.draw(Split.TRAIN, 0, 0).scene, simulator.robot
    layout = take(simulator.lay_out([scene]), 0)
    (bowl, mug, sink), roles, home = range(3), layout.goals.roles, robot.vector(robot.home)

    @jax.jit
    def tick(ledger, base_pose, prop_poses, touches):
        own, now = layout._replace(setup=layout.setup._replace(base_pose=base_pose)), Configuration(home, prop_poses)
        own = jax.tree.map(jax.numpy.asarray, own)
        view = view_of(robot, own, Obstacles.of(own.boxes), Reading(now, None, Contacts(*[None] * 8, touches), 0), now)
        return judge(own.goals, view, ledger, robot.period_s)

    ledger = take(Ledger.blank(1), 0)

    def after(ticks=1, at=None, held=None, sunk=(), dropped=()):
        nonlocal ledger
        places, hands = layout.prop_poses.copy(), np.zeros((4, 2), np.int32)
        places[list(sunk), :3], places[list(dropped), 2] = roles.pose[sink, :3], 0.03
        hands[[] if held is None else held, 1] = 1
        base_pose = poses.upright((-9, -9, 0)) if at is None else on_floor(roles.parking[at])
        for _ in range(ticks):
            touches = Touches(np.ones(4, np.int32), hands, np.zeros((4, 4), np.int32))
            ledger, stages, aborted = tick(ledger, np.float32(base_pose), places, touches)
        return "".join("x" if reached else "." for reached in stages[:8]), bool(stages[-1]), bool(aborted)

    assert after(at=sink) == ("........", False, False)  # Nothing is held yet.
    assert after(sunk=[mug]) == ("........", False, False)
    assert after(held=bowl) == ("....xx..", False, False)  # The second trip may come first, and `held` earns its `at`.
    assert after(sunk=[bowl]) == ("....xxxx", False, False)
    assert after(at=mug) == ("x...xxxx", False, False)
    assert after(ticks=9, sunk=[bowl, mug]) == ("x...xxxx", False, False)
    assert after(sunk=[bowl, mug]) == ("xxxxxxxx", True, False)
    assert after(sunk=[bowl], dropped=[mug])[1:] == (False, True)
