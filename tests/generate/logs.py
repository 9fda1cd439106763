"""What the builders of agents' logs have in common."""

import json
from datetime import UTC, datetime, timedelta

START = datetime(2026, 6, 1, tzinfo=UTC)


class Log:
    """Records, written a second apart."""

    def __init__(self, second=0):
        self.records, self.second = [], second

    def now(self):
        self.second += 1
        return (START + timedelta(seconds=self.second)).isoformat()

    def add(self, record):
        self.records.append(record)
        return self

    @property
    def data(self):
        return "".join(json.dumps(record) + "\n" for record in self.records).encode()
