"""The messages between page and worker. Each is JSON text, and may have a JavaScript value attached."""

import json
from enum import StrEnum
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, get_args

from runtree.model.codec import reader, to_json

ProgressT = TypeVar("ProgressT")
ResultT = TypeVar("ResultT")


class Request(Generic[ProgressT, ResultT]):
    """The base of a dataclass that asks for a job. Its parameters are the types of the job's progress and result."""

    progress_type: ClassVar[Any]
    result_type: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        cls.progress_type, cls.result_type = get_args(vars(cls)["__orig_bases__"][0])
        _REQUESTS[cls.__name__] = cls


_REQUESTS: dict[str, type[Request[Any, Any]]] = {}


def preload() -> None:
    """Makes the reader of every message, for the memory snapshot."""
    for request in _REQUESTS.values():
        hints: list[Any] = [request, request.progress_type, request.result_type]
        for hint in hints:
            reader(hint)


class Word(StrEnum):
    # From the page.
    START = "start"
    CANCEL = "cancel"
    # From the worker. All but the first end the job.
    PROGRESS = "progress"
    DONE = "done"
    CANCELLED = "cancelled"
    REFUSED = "refused"  # with a message for the user
    CRASHED = "crashed"  # with a traceback


class Message(NamedTuple):
    job: int
    word: Word
    value: Any = None  # JSON, once it has crossed
    request: str = ""  # the class of the value, when a job is started

    @classmethod
    def starting(cls, job: int, request: Request[Any, Any]) -> "Message":
        return cls(job, Word.START, request, type(request).__name__)

    @classmethod
    def parse(cls, text: str) -> "Message":
        message = cls(**json.loads(text))
        return message._replace(word=Word(message.word))

    def as_text(self) -> str:
        return json.dumps(to_json(self))

    def read(self, hint: Any) -> Any:
        return reader(hint)(self.value)

    def read_request(self) -> Request[Any, Any]:
        request: Request[Any, Any] = self.read(_REQUESTS[self.request])
        return request
