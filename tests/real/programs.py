"""How each program is installed, pointed at the scripted model and started, and what the model has it do.

Every script reads a file, fails once, changes the file and, where the program has subagents, launches one.
One that has a `LAST_ANSWER` is then resumed with too small a context, so that it compacts its history.
"""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tests.real.installs import Installed, from_npm, from_pypi
from tests.real.model import SUBTASK, TASK, Call, Summary, Unrecorded

FILE, BEFORE, AFTER = "greeting.txt", "Helo\n", "Hello\n"
FAILING = "cat absent.txt"
ANSWER, SUBANSWER = "Mended.", "One line."
FOLLOW_UP, LAST_ANSWER = "Is that all?", "That is all."
SUMMARY = Summary("<state_snapshot>The greeting is mended.</state_snapshot>")
KEY = "made-up-key"
TRACES = "traces"  # under HOME, for programs with no folder of their own

_AGENTS = Path(__file__).with_name("agents")
_RUNTREE = [sys.executable, "-c", "import sys; from runtree.cli.main import main; sys.exit(main())"]
_GATEWAY_PORT = 18789  # free, because the network is the program's own
_EXPORTER = ("opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http")


class Program(NamedTuple):
    install: Callable[[], Installed]
    # Given HOME and the model server, it writes the settings and yields the command for each turn.
    commands: Callable[[Path, Any], Iterator[list]]
    steps: Sequence
    substeps: Sequence = ()
    format: str = "otlp"


def variables(url):
    """For all of them: where the model is, and that they are to report to nobody."""
    return {
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": KEY,
        "DO_NOT_TRACK": "1",
        "PI_OFFLINE": "1",
        "PI_TELEMETRY": "0",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCLAW_NO_AUTO_UPDATE": "1",
        "OPENCLAW_DISABLE_BONJOUR": "1",
        "npm_config_offline": "true",
    }


def _write(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(settings if isinstance(settings, str) else json.dumps(settings))


def _codex(home, model):
    settings = f"""
        model = "gpt-5.5"
        model_provider = "scripted"
        approval_policy = "never"
        sandbox_mode = "danger-full-access"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features.plugins = false
        features.apps = false
        features.multi_agent_v2 = true
        model_providers.scripted = {{ name = "Scripted", base_url = "{model.url}/v1", env_key = "OPENAI_API_KEY" }}
    """
    _write(home / ".codex/config.toml", settings)
    yield ["codex", "exec", "--skip-git-repo-check", TASK]
    _write(home / ".codex/config.toml", f"model_auto_compact_token_limit = 9000{settings}")
    yield ["codex", "exec", "--skip-git-repo-check", "resume", "--last", FOLLOW_UP]


def _opencode(home, model):
    options = {"baseURL": f"{model.url}/v1", "apiKey": KEY}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"scripted": {}}}
    settings = {"provider": {"local": provider}, "model": "local/scripted", "share": "disabled"}
    _write(home / ".config/opencode/opencode.json", settings)
    # Without a title it would ask the model for one, and not record that call.
    yield ["opencode", "run", "--title", "Greeting", TASK]
    provider["models"]["scripted"] = {"limit": {"context": 9500, "output": 1000}}
    _write(home / ".config/opencode/opencode.json", settings)
    yield ["opencode", "run", "--continue", FOLLOW_UP]


def _gemini(home, _):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    _write(home / ".gemini/settings.json", settings)
    # Without a model it would ask one to choose, and not record that call.
    command = ["gemini", "--yolo", "--model", "gemini-2.5-flash"]
    yield [*command, "--prompt", TASK]
    _write(home / ".gemini/settings.json", settings | {"model": {"compressionThreshold": 0.0095}})
    yield [*command, "--resume", "latest", "--prompt", FOLLOW_UP]


def _pi(home, model):
    provider = {
        "baseUrl": f"{model.url}/v1",
        "api": "openai-completions",
        "apiKey": KEY,
        "models": [{"id": "scripted"}],
    }
    _write(home / ".pi/agent/models.json", {"providers": {"local": provider}})
    command = ["pi", "--print", "--model", "local/scripted"]
    yield [*command, TASK]
    provider["models"][0]["contextWindow"] = 9000
    _write(home / ".pi/agent/models.json", {"providers": {"local": provider}})
    _write(home / ".pi/agent/settings.json", {"compaction": {"reserveTokens": 4000, "keepRecentTokens": 1}})
    yield [*command, "--continue", FOLLOW_UP]


def _openclaw(home, model):
    offered = {"id": "scripted", "name": "Scripted", "compat": {"supportsUsageInStreaming": True}}
    provider = {"baseUrl": f"{model.url}/v1", "api": "openai-completions", "apiKey": KEY, "models": [offered]}
    settings = {
        "models": {"providers": {"local": provider}},
        "agents": {
            "defaults": {
                "model": "local/scripted",
                "workspace": str(Path.cwd()),
                "skipBootstrap": True,
                "heartbeat": {"every": "0m"},
            }
        },
        "gateway": {
            "mode": "local",
            "bind": "loopback",
            "port": _GATEWAY_PORT,
            "auth": {"mode": "token", "token": KEY},
        },
        "plugins": {"enabled": False},
        "telemetry": {"enabled": False},
        "update": {"checkOnStart": False},
    }
    _write(home / ".openclaw/openclaw.json", settings)
    # Subagents need the gateway, and go on after the command that launched them has ended.
    with subprocess.Popen(["openclaw", "gateway", "run"]) as gateway:
        try:
            while gateway.poll() is None and not _is_listening(_GATEWAY_PORT):
                time.sleep(1)
            yield ["openclaw", "agent", "--agent", "main", "--message", TASK]
            model.is_over.wait()
        finally:
            gateway.terminate()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _inspect(home, _):
    yield ["python", _AGENTS / "inspect_task.py", TASK, home / TRACES]


def _recorded(script, home, _):
    yield [*_RUNTREE, "record", "-o", home / TRACES, "--", "python", _AGENTS / script, TASK]


def _framework(commands, *packages, task_name="input", **more):
    read = Call("read_file", {"path": FILE})
    steps = [
        read,
        Call("read_file", {"path": "absent.txt"}),
        Call("write_file", {"path": FILE, "content": AFTER}),
        Call("counter", {task_name: SUBTASK}),
        ANSWER,
    ]
    return Program(partial(from_pypi, *packages), commands, steps, [read, SUBANSWER], **more)


PROGRAMS = {
    "codex": Program(
        partial(from_npm, "@openai/codex"),
        _codex,
        [
            Call("exec_command", {"cmd": f"cat {FILE}"}),
            Call("exec_command", {"cmd": FAILING}),
            Call("apply_patch", f"*** Begin Patch\n*** Update File: {FILE}\n@@\n-{BEFORE}+{AFTER}*** End Patch\n"),
            Call("spawn_agent", {"task_name": "counter", "message": SUBTASK}, "collaboration"),
            Call("wait_agent", {"timeout_ms": 120_000}, "collaboration"),
            ANSWER,
            SUMMARY,
            LAST_ANSWER,
        ],
        [Call("exec_command", {"cmd": f"wc -l {FILE}"}), SUBANSWER],
        "codex",
    ),
    "opencode": Program(
        partial(from_npm, "opencode-ai"),
        _opencode,
        [
            Call("read", {"filePath": FILE}),
            Call("bash", {"command": FAILING, "description": "Show it"}),
            Call("edit", {"filePath": FILE, "oldString": BEFORE, "newString": AFTER}),
            Call("task", {"description": "Count", "prompt": SUBTASK, "subagent_type": "general"}),
            ANSWER,
            SUMMARY,
            LAST_ANSWER,
        ],
        [Call("read", {"filePath": FILE}), SUBANSWER],
        "opencode",
    ),
    "gemini-cli": Program(
        partial(from_npm, "@google/gemini-cli"),
        _gemini,
        [
            Call("read_file", {"file_path": FILE}),
            Call("run_shell_command", {"command": FAILING}),
            Call("replace", {"file_path": FILE, "instruction": "Mend", "old_string": BEFORE, "new_string": AFTER}),
            Call("invoke_agent", {"agent_name": "generalist", "prompt": SUBTASK}),
            ANSWER,
            Call("read_file", {"file_path": FILE}),
            *[Unrecorded(SUMMARY)] * 2,  # it has the model check its summary
            LAST_ANSWER,
        ],
        [Call("read_file", {"file_path": FILE}), Call("complete_task", {"result": {"response": SUBANSWER}})],
        "gemini-cli",
    ),
    "pi": Program(
        partial(from_npm, "@earendil-works/pi-coding-agent"),
        _pi,
        [
            Call("read", {"path": FILE}),
            Call("bash", {"command": FAILING}),
            Call("edit", {"path": FILE, "edits": [{"oldText": BEFORE, "newText": AFTER}]}),
            ANSWER,
            SUMMARY,
            LAST_ANSWER,
        ],
        format="pi",
    ),
    "openclaw": Program(
        partial(from_npm, "openclaw"),
        _openclaw,
        [
            Call("read", {"path": FILE}),
            Call("exec", {"command": FAILING}),
            Call("edit", {"path": FILE, "edits": [{"oldText": BEFORE, "newText": AFTER}]}),
            Call("tool_call", {"id": "sessions_spawn", "args": {"task": SUBTASK, "label": "counter"}}),
            *[ANSWER] * 2,  # it is asked again when the subagent has ended
        ],
        [Call("read", {"path": FILE}), SUBANSWER],
        "openclaw",
    ),
    "inspect-ai": _framework(_inspect, "inspect-ai", "openai", format="inspect-ai"),
    "openai-agents": _framework(
        partial(_recorded, "openai_agents.py"),
        "openai-agents",
        "openinference-instrumentation-openai-agents",
        *_EXPORTER,
    ),
    "langgraph": _framework(
        partial(_recorded, "langgraph_agent.py"),
        *("langgraph", "langchain", "langchain-openai", "openinference-instrumentation-langchain", *_EXPORTER),
    ),
    "strands": _framework(partial(_recorded, "strands_agent.py"), "strands-agents[openai,otel]"),
    "google-adk": _framework(
        partial(_recorded, "adk_agent.py"), "google-adk", "opentelemetry-exporter-otlp-proto-http", task_name="request"
    ),
}
