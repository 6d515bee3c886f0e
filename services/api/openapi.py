"""The parts of the OpenAPI document that FastAPI can't infer, since it doesn't parse tasks."""

from typing import Any

import msgspec

from synthmill.search.core.result import Result
from synthmill.search.core.task import Task
from synthmill.services.api.models import Error
from synthmill.services.api.routes.upload import JSON, JSON_LINES

Responses = dict[int | str, dict[str, Any]]


def _with_items(schema: Any) -> Any:
    """Gives every array in a schema an `items` field, which client generators insist on."""
    if isinstance(schema, list | tuple):
        return list(map(_with_items, schema))
    if not isinstance(schema, dict):
        return schema
    anything: dict[str, Any] = {"items": {}} if schema.get("type") == "array" else {}
    return anything | {key: _with_items(value) for key, value in schema.items()}


def components(*types: Any) -> Any:
    """Returns a reference to each type's schema, and all the schemas by name."""
    template = "#/components/schemas/{name}"
    return _with_items(msgspec.json.schema_components(types, ref_template=template))


(_TASK, _RESULT), SCHEMAS = components(Task, Result)
SCHEMAS["Task"]["examples"] = [
    {"examples": [{"inputs": ["Ada Lovelace"], "output": "Lovelace"}], "inputs": [["Alan Turing"]]}
]
SCHEMAS["TaskList"] = {
    "title": "TaskList",
    "type": "object",
    "properties": {"tasks": {"type": "array", "items": _TASK}},
    "required": ["tasks"],
    "additionalProperties": False,
}

_ERRORS = {
    400: "The body is not JSON of the right form.",
    401: "The token or the API key is missing, unknown or revoked.",
    403: "The server has no keys, and the Host or the Origin is foreign.",
    404: "You have no such job or library.",
    409: "The Idempotency-Key was used for another job, or a job or a library is in the way.",
    413: "The body, a task or the number of tasks is past the limit.",
    415: "The body's type or encoding is not one that this route takes.",
    422: "A parameter is wrong.",
    429: "You have too many unfinished jobs, tasks or requests.",
    503: "The database or the workers are unavailable.",
    507: "The database's disk is full. Deleting jobs makes room.",
}
RETRY_AFTER = {429: 5, 503: 1}
_RETRY = {"headers": {"Retry-After": {"description": "Seconds.", "schema": {"type": "integer"}}}}


def errors(*statuses: int) -> Responses:
    return {
        status: {"model": Error, "description": _ERRORS[status]}
        | (_RETRY if status in RETRY_AFTER else {})
        for status in statuses
    }


def _lines(of: str) -> dict[str, Any]:
    return {JSON_LINES: {"schema": {"type": "string", "description": f"One {of} on each line."}}}


_TASK_LIST = {JSON: {"schema": {"$ref": "#/components/schemas/TaskList"}}}
JOB_BODY = {"requestBody": {"required": True, "content": _TASK_LIST | _lines("Task")}}
TASK_BODY = {"requestBody": {"required": True, "content": {JSON: {"schema": _TASK}}}}
_LIBRARY = {JSON: {"schema": {"type": "object", "description": "As `synthmill learn` saves it."}}}
LIBRARY_BODY = {"requestBody": {"required": True, "content": _LIBRARY}}
LIBRARY: Responses = {200: {"description": "The library.", "content": _LIBRARY}}
RESULTS: Responses = {200: {"description": "JSON Lines.", "content": _lines("Result")}}
RESULT: Responses = {200: {"description": "The result.", "content": {JSON: {"schema": _RESULT}}}}
