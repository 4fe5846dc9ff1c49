"""Runs a served export on a DROID rig. Keep a hand on the stop button, and try --dry-run first.

python examples/droid.py ws://127.0.0.1:8000 --outside 24259877 --wrist 13062452 --record outputs/trials
"""

import argparse
import os

from droid.robot_env import RobotEnv

from mbjax.client import Client, DroidArm

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("address")
parser.add_argument("--outside", required=True, help="the serial number of the outside ZED")
parser.add_argument("--wrist", required=True, help="that of the wrist's")
parser.add_argument("--record", help="a folder for the trials, which `mbjax convert` reads")
parser.add_argument("--max-steps", type=int, default=600)
parser.add_argument("--dry-run", action="store_true", help="query the policy, but never move the arm")
options = parser.parse_args()

env = RobotEnv(action_space="joint_position", gripper_action_space="position", do_reset=False)
arm = DroidArm(env, {"outside": options.outside, "wrist": options.wrist})
key = os.environ.get("MBJAX_API_KEY")
client = Client(options.address, arm, api_key=key, dry_run=options.dry_run, record=options.record)

while instruction := input("Instruction, or nothing to quit: ").strip():
    print("Running. Ctrl-C ends the trial.")
    trial = client.run(instruction, options.max_steps)
    print(f"{len(trial.actions)} steps: {trial.error or trial.ending}. The first commands:\n{trial.actions[:3]}")
    if trial.path:
        verdicts = {"y": True, "yes": True, "n": False, "no": False, "?": None}
        while (answer := input("Did it succeed? [y/n/?] ").strip().lower()) not in verdicts:
            pass
        trial.judge(verdicts[answer])
