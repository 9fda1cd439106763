"""A program that answers on Chrome's debugging pipe as $CHROME says, and writes each command's name to its log."""

import json
import os

kind = os.environ["CHROME"]
loaded = kind in ("unbranded", "failing")


def answer(method):
    global loaded
    match method:
        case "Target.getTargets":
            return {"result": {"targetInfos": [{"type": "page", "targetId": "first"}]}}
        case "Page.navigate":
            return {"result": {} if loaded else {"errorText": "net::ERR_BLOCKED_BY_CLIENT"}}
        case "Extensions.loadUnpacked" if kind == "managed":
            return {"error": {"message": "Method not available."}}
        case "Extensions.loadUnpacked":
            loaded = True
        case "Runtime.evaluate":
            return {"result": {"result": {"value": "Runtree could not start." if kind == "failing" else True}}}
    return {"result": {"sessionId": "only"}}


while kind != "busy" and (packet := os.read(3, 65536)):
    command = json.loads(packet.rstrip(b"\0"))
    print(command["method"], flush=True)
    for message in ({"method": "Some.event"}, {"id": command["id"], **answer(command["method"])}):
        os.write(4, json.dumps(message).encode() + b"\0")
