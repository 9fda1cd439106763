import sys

from agents import Agent, Runner, function_tool
from common import read_file, start_tracing, write_file
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

start_tracing()
# This takes the place of the SDK's own exporter, which sends to OpenAI.
OpenAIAgentsInstrumentor().instrument(exclusive_processor=True)

counter = Agent("counter", model="gpt-4.1", tools=[function_tool(read_file)])
tools = [function_tool(read_file), function_tool(write_file), counter.as_tool("counter", "Counts lines.")]
Runner.run_sync(Agent("mender", model="gpt-4.1", tools=tools), sys.argv[1])
