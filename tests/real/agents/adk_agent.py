import asyncio
import os
import sys

from common import read_file, start_tracing, write_file
from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool

# Without these, its spans hold no messages, arguments or results.
os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
start_tracing()


def tell_the_model(tool, args, tool_context, error):
    return {"error": str(error)}


counter = Agent(name="counter", model="gemini-2.5-flash", tools=[read_file])
tools = [read_file, write_file, AgentTool(counter)]
mender = Agent(name="mender", model="gemini-2.5-flash", tools=tools, on_tool_error_callback=tell_the_model)
asyncio.run(InMemoryRunner(mender).run_debug(sys.argv[1]))
