"""Lets MolmoSpaces score `mbjax serve EXPORT --protocol molmospaces`. It runs in that project's environment."""

from collections.abc import Callable
from typing import Any

from molmo_spaces.configs.policy_configs import BasePolicyConfig
from molmo_spaces.configs.robot_configs import FrankaRobotConfig
from molmo_spaces.evaluation.configs.evaluation_configs import JsonBenchmarkEvalConfig
from molmo_spaces.policy.learned_policy.websocket_policy import WebsocketPolicy


class Served(WebsocketPolicy):
    """The harness passes a task or its type, and later gives the policy its task itself."""

    def __init__(self, config: Any, task: Any = None) -> None:
        super().__init__(config, "mbjax", host="127.0.0.1", port=8000)


class ServedConfig(BasePolicyConfig):
    policy_type: str = "learned"
    policy_cls: type = Served
    policy_factory: Callable[..., Any] = Served  # Later versions call this, and earlier ones the class.


class Fr3(JsonBenchmarkEvalConfig):
    robot_config: FrankaRobotConfig = FrankaRobotConfig()
    policy_config: ServedConfig = ServedConfig()
    policy_dt_ms: float = 66.0
