"""Invented credentials, put together here so that no scanner mistakes this file for a leak; and hostile text."""

from tests.generate.webbrain import START, call, error, run, screenshot, tool

GITHUB = "ghp_" + "a1B2c3" * 6
ANTHROPIC = "sk-ant-" + "api03-" + "Zx9_k" * 19 + "AA"
PASSWORD = "tr0ub4dor-and-3"

HOSTILE = (
    "=1+1 <script>window.ran=1</script><img src=https://evil.invalid/a.png onerror=window.ran=1>"
    '</title></style>" autofocus onfocus="window.ran=1 ![x](https://evil.invalid/b.png) [y](javascript:alert(1))'
    " ` ``` | \\| @someone \u202egnp.exe \x1b[2J \ud800\n```\n# Heading\n;=2+2"
)
SVG = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' onload='window.ran=1'/>"


def leaky_runs():
    """A session that gives away three credentials, and repeats them where nothing marks them as such."""
    deploy = [
        *call(1, "Reading the settings"),
        tool("shell", 1, {"command": "cat .env"}, result=f"DB_PASSWORD={PASSWORD}\nMODEL={ANTHROPIC}"),
        *call(2, f"I will log in with {PASSWORD}"),
        tool("shell", 2, {"command": f"gh auth {GITHUB}"}, result={"success": False, "error": f"Refused {GITHUB}"}),
        error(f"Gave up on {GITHUB}"),
    ]
    return [
        run("deploy", events=deploy, userMessage=f"Deploy with {GITHUB}", status="error"),
        run("check", parent="deploy", started=START + 500, events=call(1, f"Trying {PASSWORD}")),
        run("thanks", started=START + 60_000, events=call(1, "Welcome")),
    ]


def hostile_runs():
    """Hostile text in every field, ids included."""
    events = [
        *call(1, HOSTILE, model=HOSTILE),
        tool(HOSTILE, 1, {HOSTILE: HOSTILE}, result={"success": False, "error": HOSTILE}),
        screenshot(SVG, HOSTILE),
        screenshot("https://evil.invalid/c.png"),
        screenshot(caption=HOSTILE),
        error(HOSTILE),
    ]
    fields = {"userMessage": HOSTILE, "finalContent": HOSTILE, "model": HOSTILE, "status": HOSTILE}
    return [
        run(HOSTILE, HOSTILE, events=events, **fields),
        run("child", HOSTILE, HOSTILE, START + 1, events, **fields),
        run("orphan", HOSTILE, HOSTILE + "?", START + 2, **fields),
    ]


def _web_token(number):
    return f"eyJ{'hbGciOiJIUzI1NiJ9' * 2}.eyJ{'zdWIiOi' * 20}{number:08}.c2lnbmF0dXJl"


def _scattered(number):
    return f"{number * 2654435761 % 2**32:08x}"[::-1] + "Zq7"


# Texts that make a careless search quadratic. Each takes a size, and gives the text of each run.
FLOODS = {
    "web tokens": lambda count: [" ".join(map(_web_token, range(count)))],
    "a run for each token": lambda count: [_web_token(number) for number in range(count)],
    "unlike passwords": lambda count: ["\n".join(f"DB_PASSWORD={_scattered(number)}" for number in range(count))],
    "one word under many names": lambda count: ["\n".join(f"A{number}_PASSWORD=sesame" for number in range(count))],
    "names alone": lambda count: ["password=" * count, "token=/" * count, "key" * count, "<password>" * count],
    "open quotes": lambda count: ['password="' * count, "password is '" + "\\" * count, "password is " * count],
    "lists": lambda count: ["password=abcd;" * count, 'with password "a"b ' * count, "A_PASSWORD=a</" * count],
    "commands": lambda count: ["mysql curl echo login " * count, "://a:" * count, "mysql -p" * count],
    "beginnings of tokens": lambda count: ["eyJ" * count, "sk-" * count, "xoxb-" * count, "-----BEGIN " * count],
    "a secret that repeats itself": lambda count: ["TOKEN=" + "a1" * 20, "a1" * count],
}
