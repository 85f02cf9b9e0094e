import json

from wit_world import exports
from wit_world.exports.tools import Tool
from wit_world.imports import workspace

PARAMETERS = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}


class Tools(exports.Tools):
    def describe(self) -> list[Tool]:
        description = "Count the lines of a file."
        return [Tool("TOOL_NAME", description, json.dumps(PARAMETERS), read_only=True)]

    def call(self, name: str, arguments: str) -> str:
        with workspace.open(json.loads(arguments)["path"]) as file:
            return f"{len(file.read(file.size()).splitlines())} lines"
