"""The kinds of record, grouped by what the reader does with them."""

START = "event/task_started"
COMPLETE = "event/task_complete"
ABORTED = "event/turn_aborted"
TOKEN_COUNT = "event/token_count"
USAGE_RECORD = "token_usage_record"
USER_MESSAGE = "message/user"
ASSISTANT_MESSAGE = "message/assistant"

# Text is stored twice: as the item that the model saw or wrote, and as an echo for the screen.
PROMPT_ECHOES = frozenset({"event/user_message", "item/UserMessage"})
ANSWER_ECHOES = frozenset({"event/agent_message", "item/AgentMessage"})
THINKING_ECHOES = frozenset({"event/agent_reasoning", "event/agent_reasoning_raw_content", "item/Reasoning"})
MODEL_ECHOES = ANSWER_ECHOES | THINKING_ECHOES
MODEL_TEXTS = frozenset({ASSISTANT_MESSAGE, "reasoning"})

# The provider runs these itself, so no output follows.
HOSTED_CALLS = frozenset({"web_search_call", "image_generation_call"})
CALLS = HOSTED_CALLS | {"function_call", "custom_tool_call", "local_shell_call", "tool_search_call"}
OUTPUTS = frozenset(
    {"function_call_output", "custom_tool_call_output", "local_shell_call_output", "tool_search_output"}
)

# Each reports on a tool call, or on one of the commands that a script ran; the value names such a command.
COMMAND_ENDS = {
    "event/exec_command_end": "exec_command",
    "event/patch_apply_end": "apply_patch",
    "event/mcp_tool_call_end": "mcp",
    "item/CommandExecution": "exec_command",
    "item/FileChange": "apply_patch",
    "item/McpToolCall": "mcp",
}
SPAWN_REPORTS = frozenset({"event/collab_agent_spawn_end", "event/sub_agent_activity", "item/SubAgentActivity"})

INSTRUCTIONS = frozenset({"message/developer", "message/system"})
SETTINGS = frozenset({"turn_context", "event/thread_settings_applied", "event/thread_name_updated"})
NOTICES = frozenset({"event/warning", "event/entered_review_mode", "event/exited_review_mode"})
COMPACTION_ECHOES = frozenset({"event/context_compacted", "item/ContextCompaction"})
BOOKKEEPING = SPAWN_REPORTS | {
    START,
    "session_meta",
    "state",
    "world_state",
    "ghost_snapshot",
    "inter_agent_communication_metadata",
    "event/web_search_end",
    "item/WebSearch",
}

WORK = MODEL_TEXTS | MODEL_ECHOES | CALLS | {"compacted"}
