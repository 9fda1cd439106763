"""What a record tells of its run's setup. Only newer versions record the system prompt and the tools."""

from runtree.formats.claude_code.records import Record, text_in
from runtree.formats.setups import settings_in, tools_in
from runtree.formats.values import as_dict
from runtree.model import Setup


def setup_in(record: Record) -> Setup:
    shape = as_dict(record.get("shape"))
    settings = settings_in(record, "version", "permissionMode", "effort")
    return Setup([text_in(shape.get("system"))], tools_in(shape.get("tools")), settings)
