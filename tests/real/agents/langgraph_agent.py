import sys

from common import read_file, start_tracing, write_file
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from openinference.instrumentation.langchain import LangChainInstrumentor

start_tracing()
LangChainInstrumentor().instrument()


def ask(name, tools, task):
    model = ChatOpenAI(model="gpt-4.1").bind_tools(tools)
    graph = StateGraph(MessagesState)
    graph.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    graph.add_edge(START, "agent").add_conditional_edges("agent", tools_condition).add_edge("tools", "agent")
    return graph.compile(name=name).invoke({"messages": [("user", task)]})["messages"][-1].content


def counter(input: str) -> str:
    """Counts lines."""
    return ask("counter", [read_file], input)


ask("mender", [read_file, write_file, counter], sys.argv[1])
