"""What a span of LangGraph is. OpenInference calls it an agent exactly if its name holds that word."""

from runtree.formats.otlp.dialects import Role
from runtree.formats.otlp.fields import Json
from runtree.formats.values import as_dict, as_text, parsed

# The node that asks the model, in LangGraph's ready-made agent and in most that follow its manual.
_MODEL_NODE = "agent"
_CONVERSATION = '{"messages":'


def corrected(role: Role | None, name: str, attributes: Json) -> Role | None:
    metadata = as_text(attributes.get("metadata"))
    if role not in (Role.AGENT, Role.OTHER) or '"langgraph_node"' not in metadata:
        return role
    if role is Role.AGENT and "tool.name" in attributes:
        return Role.TOOL
    fields = as_dict(parsed(metadata))
    # Of all that runs in one node, only the node's own span lacks its namespace under this second name.
    is_node = fields.get("checkpoint_ns") != fields.get("langgraph_checkpoint_ns")
    if is_node:
        return Role.OTHER if name == fields.get("langgraph_node") == _MODEL_NODE else role
    is_graph = all(as_text(attributes.get(f"{end}.value")).startswith(_CONVERSATION) for end in ("input", "output"))
    return Role.AGENT if is_graph and fields.get("langgraph_node") == "tools" else role
