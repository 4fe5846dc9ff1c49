"""Inverse kinematics, grasp choice and plans."""
