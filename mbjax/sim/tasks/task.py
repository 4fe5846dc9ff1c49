"""A task is data: the roles of its props, the skill that solves it, and the predicates that judge it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from mbjax.core.language import Wording
from mbjax.sim.tasks import skills
from mbjax.sim.tasks.predicates import Facts, Truth, ajar, lifted, opened, placed_next_to, placed_on, touched

# A `twin` is a copy of the receptacle in another color. It makes color the only way to name the right one.
Role = Literal["target", "receptacle", "reference", "twin", "furniture", "door"]


class Task(NamedTuple):
    roles: tuple[Role, ...]  # Of the first props. The rest are distractors.
    wording: Wording  # A scene may choose another.
    solve: Callable[[skills.Attempt], skills.Route]
    stages: tuple[Callable[[Facts], Truth], ...]  # Steps on the way to success, which is the last of them.

    @property
    def named_roles(self) -> tuple[Role, ...]:
        """Those that the instruction speaks of, and that the cameras must see."""
        return self.roles[:2]

    @property
    def jointed(self) -> bool:
        return self.roles[0] != "target"

    @property
    def arm_by_hinge(self) -> bool:
        """Whether the robot uses the arm on the hinge's side, and not the nearer one."""
        return self.roles[0] == "door"


TASKS: dict[str, Task] = {
    "pick": Task(("target",), "pick", skills.pick, (touched, lifted)),
    "place": Task(("target", "receptacle"), "place", skills.place_on, (touched, lifted, placed_on)),
    "place_next_to": Task(("target", "reference"), "next_to", skills.place_next_to, (touched, lifted, placed_next_to)),
    "place_color": Task(("target", "receptacle", "twin"), "place", skills.place_on, (touched, lifted, placed_on)),
    "open": Task(("furniture",), "open", skills.articulate, (touched, ajar, opened)),
    "door": Task(("door",), "pull", skills.articulate, (touched, ajar, opened)),
}
