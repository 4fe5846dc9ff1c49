"""Synthetic logs of a robot with hidden gains, made by stock MuJoCo with none of the fitting's code."""

import csv

import mujoco
import numpy as np

STEP_S = 0.001
JOINT_NOISE_RAD, FRICTION_NM, CLOCK_NOISE_S = 0.001, 0.1, 0.002
# The gains that SimVLA's authors identified on the real Anubis.
ANUBIS = np.tile([(352, 708, 859, 272, 922, 984), (139, 247, 314, 69, 139, 197)], 2)


def hidden_model(robot, stiffness, damping):
    """The whole robot, under gravity, with dry friction that the fit knows nothing of."""
    spec, joints = robot.spec(), [joint for arm in robot.arms for joint in arm.joints]
    spec.option.timestep, spec.option.integrator = STEP_S, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    servos = {servo.target: servo for servo in spec.actuators}
    for joint, kp, kv in zip(joints, stiffness, damping, strict=True):
        servos[joint].gainprm[0], servos[joint].biasprm[1:3] = kp, (-kp, -kv)
        spec.joint(joint).frictionloss = FRICTION_NM
    return spec.compile(), joints


def synthetic_log(robot, stiffness, damping, delay_s, period_s=0.05, motions=10, seconds=8, seed=0):
    """Columns by name. Each joint eases between random points within 0.5 rad of home, one every second or so."""
    (model, joints), rng, rows = hidden_model(robot, stiffness, damping), np.random.default_rng(seed), []
    ids, home = [model.joint(joint).id for joint in joints], robot.vector(robot.home)
    for episode in range(motions):
        data = mujoco.MjData(model)
        data.qpos = data.ctrl = home
        ticks = np.arange(round(seconds / period_s))
        steps = np.round((period_s * ticks + rng.uniform(0, CLOCK_NOISE_S, len(ticks))) / STEP_S).astype(int)
        knots = home[ids] + rng.uniform(-0.5, 0.5, (2 * seconds + 2, len(ids)))
        knots = np.vstack([home[ids], knots.clip(*(model.jnt_range[ids] + (0.05, -0.05)).T)])
        knot, share = np.divmod(period_s * ticks / rng.uniform(0.8, 1.5), 1)
        eased = (share**2 * (3 - 2 * share))[:, None]
        commands = (1 - eased) * knots[knot.astype(int)] + eased * knots[knot.astype(int) + 1]
        measured, arriving = (
            dict(zip(steps, commands, strict=True)),
            dict(zip(steps + round(delay_s / STEP_S), commands, strict=True)),
        )
        for step in range(steps[-1] + 1):
            if step in measured:
                seen = data.qpos[ids] + rng.normal(0, JOINT_NOISE_RAD, len(ids))
                rows.append([episode, step * STEP_S, *measured[step], *seen])
            data.ctrl[ids] = arriving.get(step, data.ctrl[ids])
            mujoco.mj_step(model, data)
    return dict(
        zip(["episode", "time", *(f"command_{joint}" for joint in joints), *joints], np.array(rows).T, strict=True)
    )


def write_csv(path, columns):
    with open(path, "w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([list(columns), *np.column_stack(list(columns.values())).round(6).tolist()])
    return path
