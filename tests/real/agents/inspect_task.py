import sys
from functools import wraps

import common
from inspect_ai import Task, eval
from inspect_ai.agent import as_tool, react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.tool import ToolDef


def awaited(function):
    @wraps(function)
    async def call(**arguments):
        return function(**arguments)

    return call


read_file = ToolDef(awaited(common.read_file), parameters={"path": "The file"})
write_file = ToolDef(awaited(common.write_file), parameters={"path": "The file", "content": "Its text"})
counter = react(name="counter", description="Counts lines.", tools=[read_file], submit=False)
mender = react(name="mender", tools=[read_file, write_file, as_tool(counter)], submit=False)
task = Task([Sample(sys.argv[1], target="Mended")], solver=mender, scorer=includes())
eval(task, model="openai/gpt-4.1", log_dir=sys.argv[2], display="plain")
