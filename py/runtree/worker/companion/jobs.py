"""The jobs that talk to the companion, over the browser's own requests."""

from typing import Any

from runtree.jobs.requests import ChooseOrigins, FollowCompanion, Pair
from runtree.model.companion import CompanionState, Key
from runtree.store.database import StoreError
from runtree.worker.companion.client import Client, GoneError, RefusedError, Reply
from runtree.worker.companion.follower import Follower
from runtree.worker.job import Job

TIMEOUT_MS = 60_000  # longer than the companion holds back an answer for want of news


async def pair(request: Pair, job: Job[None]) -> str:
    code = _key(request.code)
    try:
        return str(await Client(code, _Browser(job.host.scope)).pair())
    except GoneError as error:
        raise StoreError(f"No companion answers on port {code.port}. Is “runtree serve” running?") from error
    except RefusedError as error:
        raise StoreError("The code is wrong, or no longer good. Start “runtree serve” again for a new one.") from error


async def follow(request: FollowCompanion, job: Job[CompanionState]) -> None:
    await Follower(_key(request.key), _Browser(job.host.scope), job.database, job.deliver, job.load_libraries).run()


async def choose_origins(request: ChooseOrigins, job: Job[None]) -> None:
    client = Client(_key(request.key), _Browser(job.host.scope))
    try:
        await client.greet()
        await client.call("add" if request.are_wanted else "remove", origins=request.origins)
    except (GoneError, RefusedError) as error:
        raise StoreError(f"The companion did not do that. {error}") from error


def _key(text: str) -> Key:
    if key := Key.parse(text):
        return key
    raise StoreError("That is not a pairing code. One is a port, a hyphen, and 32 letters and digits.")


class _Browser:
    def __init__(self, scope: Any) -> None:
        self._scope = scope

    async def post(self, url: str, bearer: str, body: str) -> Reply:
        from pyodide.ffi import JsException

        headers = self._scope.Headers.new()
        headers.append("Authorization", f"Bearer {bearer}")
        signal = self._scope.AbortSignal.timeout(TIMEOUT_MS)
        try:
            response = await self._scope.fetch(
                url, method="POST", headers=headers, body=body, credentials="omit", redirect="error", signal=signal
            )
            return response.status, (await response.arrayBuffer()).to_bytes()
        except JsException as error:
            raise GoneError("It does not answer.") from error

    def post_blocking(self, url: str, bearer: str, body: str) -> Reply:
        from pyodide.ffi import JsException

        request = self._scope.XMLHttpRequest.new()
        request.open("POST", url, False)
        request.responseType, request.timeout = "arraybuffer", TIMEOUT_MS
        request.setRequestHeader("Authorization", f"Bearer {bearer}")
        try:
            request.send(body)
        except JsException as error:
            raise GoneError("the companion is gone") from error
        return request.status, request.response.to_bytes()
