"""The lines of a Cursor transcript."""

END = {"type": "turn_ended", "status": "success"}


def user(words, clock="Tuesday, Jun 9, 2026, 8:54 PM (UTC-7)"):
    stamp = f"<timestamp>{clock}</timestamp>\n" if clock else ""
    return _line("user", f"{stamp}<user_query>\n{words}\n</user_query>")


def assistant(words, **calls):
    return _line("assistant", words, *({"type": "tool_use", "name": name, "input": calls[name]} for name in calls))


def _line(role, words, *more):
    return {"role": role, "message": {"content": [{"type": "text", "text": words}, *more]}}


def specimen():
    edit = {"path": "f", "old_string": "x", "new_string": "y"}
    work = assistant("On it\n\n[REDACTED]", Shell={"command": "make"}, StrReplace=edit, Subagent={"prompt": "Look"})
    return [user("Do it"), work, assistant("Done"), END, user("More"), assistant("[REDACTED]", Read={"path": "f"})]
