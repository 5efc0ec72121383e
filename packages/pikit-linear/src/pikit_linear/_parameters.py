"""The parameters that several tools share. An empty text counts as none, since some models fill in every one."""

from typing import Annotated

from pydantic import Field

IssueId = Annotated[str, Field(alias="issueId", description="Such as ENG-123, or a URL")]
TeamId = Annotated[str, Field(alias="teamId", description="Key, name or id")]
AssigneeId = Annotated[str, Field(alias="assigneeId", description='Name, email, id or "me"')]
StateId = Annotated[str, Field(alias="stateId", description="Name or id")]
ProjectId = Annotated[str, Field(alias="projectId", description="Name, id or URL")]
CycleId = Annotated[str, Field(alias="cycleId", description='Number, name, id, "current", "next" or "previous"')]
Limit = Annotated[int, Field(ge=1, le=250)]
After = Annotated[str, Field(description="Cursor from the last reply")]
Offset = Annotated[int, Field(ge=0)]
