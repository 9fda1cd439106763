"""What the SDKs' console exporters print, and log records in protobuf."""

from io import StringIO

import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from opentelemetry.trace import StatusCode

from runtree.model import Kind, Part, Status
from tests.generate.otlp import START, chat, span_id, trace_id, write
from tests.library import Library
from tests.unit.formats.otlp.test_dialects import said

CALL = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 9, "gen_ai.response.finish_reasons": ["stop"]}
NODE = rf"""{{
  resource: {{ attributes: {{ 'service.name': 'shop' }} }},
  instrumentationScope: {{ name: 'test', version: undefined }},
  traceId: '{trace_id()}',
  parentSpanContext: {{
    spanId: '{span_id(1)}',
    traceState: TraceState {{ _internalState: Map(1) {{ 'a' => 'b' }} }}
  }},
  name: 'chat',
  id: '{span_id(2)}',
  kind: 2,
  timestamp: {START}000,
  duration: 5000.25,
  attributes: {{
    'gen_ai.operation.name': 'chat',
    'gen_ai.usage.input_tokens': 9,
    'gen_ai.completion': "It's undefined: [Object]\n" +
      'in C:\\x \x1B'... 7 more characters
  }},
  status: {{ code: 2, message: `"Can't"` }},
  events: [
    {{ name: 'tick', attributes: {{ list: [Array] }}, time: [ {START // 1000}, 1000000 ] }}
  ],
  links: []
}}
"""


def printed(**options):
    out, provider = StringIO(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out, **options)))
    tracer = provider.get_tracer("test")
    with tracer.start_as_current_span("top") as top, tracer.start_as_current_span("chat", attributes=CALL) as call:
        call.add_event("gen_ai.user.message", {"content": "Où?"})
        top.set_status(StatusCode.ERROR, "Lost")
    return out.getvalue()


def opened(path, data):
    path.write_bytes(data)
    library = Library(path)
    [full] = library.full_runs()
    return full, [problem.cause for problem in library.report.problems]


@pytest.mark.parametrize(
    ("name", "encoding", "options"),
    [
        ("out.json", "utf-8", {}),
        ("out.txt", "utf-16", {}),
        ("out.log", "utf-8", {"formatter": lambda span: span.to_json(indent=None) + "\n"}),
    ],
)
def test_pythons_console_exporter(tmp_path, name, encoding, options):
    full, problems = opened(tmp_path / name, printed(**options).encode(encoding))
    run = full.run
    assert (run.title, run.status, run.totals.input, run.parent_id, problems) == ("Où?", Status.FAILED, 9, None, [])
    assert (full.events[0].error, run.duration is None) == ("Lost", False)


def test_the_programs_own_output_and_a_span_cut_short_are_counted(tmp_path):
    full, problems = opened(tmp_path / "out.log", f'Starting\n{printed()}{{\n    "name": "cut'.encode())
    assert full.run.totals.input == 9
    assert problems == ["lines that are no part of a whole span or log record, and were left out: 3"]


def test_nodes_console_exporter(tmp_path):
    full, problems = opened(tmp_path / "out.txt", NODE.encode())
    assert (full.run.project, full.run.totals.input, full.run.duration) == ("shop", 9, 5)
    assert said(full, Kind.MODEL) == [
        (Part.ANSWER, "", "It's undefined: [Object]\nin C:\\x \x1b... 7 more characters"),
        (Part.ERROR, "", '"Can\'t"'),
    ]
    assert problems == ["spans and log records of which Node's console printed only a part: 1"]


@pytest.mark.parametrize("is_framed", [False, True])
def test_log_records_in_protobuf(tmp_path, is_framed):
    data, text = LogsData(), "Where? " * 20_000
    log = data.resource_logs.add().scope_logs.add().log_records.add(event_name="gen_ai.user.message")
    log.trace_id, log.span_id, log.body.string_value = bytes.fromhex(trace_id()), bytes.fromhex(span_id(1)), text
    log.attributes.add(key="gen_ai.tool.name").value.string_value = "search"  # its bytes look like a span's ids
    message = data.SerializeToString()
    (tmp_path / "logs.pb").write_bytes(len(message).to_bytes(4) + message if is_framed else message)
    [full] = Library(tmp_path / "logs.pb", write(tmp_path / "spans.json", [chat(1)])).full_runs()
    assert said(full, Kind.MODEL) == [(Part.CONTEXT, "user", text)]
