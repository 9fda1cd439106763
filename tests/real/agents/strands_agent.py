import sys

from common import read_file, write_file
from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.telemetry import StrandsTelemetry

StrandsTelemetry().setup_otlp_exporter()
model = OpenAIModel(model_id="gpt-4.1")


@tool
def counter(input: str) -> str:
    """Counts lines."""
    return str(Agent(model, name="counter", tools=[tool(read_file)])(input))


Agent(model, name="mender", tools=[tool(read_file), tool(write_file), counter])(sys.argv[1])
