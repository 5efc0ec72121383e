"""Linear: issues, comments, projects, documents and uploads. Only a session that looks for these tools loads it."""

from pikit_core import Feature
from pikit_core.deferred import load_together

from . import _access, _changes, _comments, _issues, _uploads, _workspace

__all__ = ["feature"]

feature = Feature(
    "linear", resources=_workspace.RESOURCES, demo="pikit_linear._demo:step", status="pikit_linear._access:status"
)
feature.instruct("tool_search finds Linear tools (issues, projects, documents).", children=False)
_access.KEY.offer(feature, _access.owner_of)
load_together(feature)

for _reading in (
    _issues.linear_get_issue,
    _issues.linear_search_issues,
    _issues.linear_list_issues,
    _issues.linear_list_my_issues,
    _comments.linear_list_comments,
    _workspace.linear_whoami,
    _workspace.linear_workspace_metadata,
    _workspace.linear_list_teams,
    _workspace.linear_get_team,
    _workspace.linear_list_users,
    _workspace.linear_get_user,
    _workspace.linear_list_issue_statuses,
    _workspace.linear_get_issue_status,
    _workspace.linear_list_labels,
    _workspace.linear_list_cycles,
    _workspace.linear_list_projects,
    _workspace.linear_get_project,
    _workspace.linear_list_documents,
    _workspace.linear_get_document,
):
    feature.tool(exposure="deferred", read_only=True)(_reading)

# In order, so that two comments or two changes in one reply land as they were written.
for _writing in (
    _changes.linear_create_issue,
    _changes.linear_update_issue,
    _comments.linear_create_comment,
    _uploads.linear_upload_file,
    _uploads.linear_upload_file_to_issue_comment,
):
    feature.tool(exposure="deferred", publishes=True, sequential=True)(_writing)
