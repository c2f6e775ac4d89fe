"""Going on with a scale whose items run against each other."""

from typing import Any

from latentia.app.actions.base import Call
from latentia.app.codebook.scales import STOP
from latentia.app.form import READING
from latentia.app.project import Project


async def accept_keys(project: Project, _: Any, call: Call) -> Project:
    """Or take that back."""
    codes = {*project.inputs.values(READING).get("accept", ())} ^ {STOP}
    return project.typed({"accept": ", ".join(sorted(codes))})
