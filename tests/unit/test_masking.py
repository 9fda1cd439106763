"""Finding credentials, and leaving none of them in what is exported."""

import asyncio
import json
from dataclasses import fields

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtree.analysis.masking.secrets import Secrets
from runtree.model import Block, Event, FullRun, Kind, Lineage, Part, Run
from runtree.views.export.preparation import prepare
from runtree.views.export.targets import Options
from tests.generate.leaks import ANTHROPIC, GITHUB, PASSWORD, leaky_runs
from tests.generate.webbrain import PIXEL, run, screenshot, tool, write
from tests.library import Library

RANDOM = "q7Lm2Xv9Rb4Tz8Kd1Wc6"
PEM = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM * 3}\n{RANDOM}==\n-----END RSA PRIVATE KEY-----"


def mask(text, *elsewhere):
    secrets = Secrets()
    secrets.learn([*elsewhere, text])
    eraser = secrets.eraser([text])
    return eraser.erase(text)[0] if eraser else text


def prepared(tmp_path, runs, **options):
    return asyncio.run(prepare(Library(write(tmp_path / "runs.json", runs)).full_runs(), Options(**options)))


@pytest.mark.parametrize(
    ("around", "secret", "kind"),
    [
        ("use {} here", GITHUB, "GitHub token"),
        ("ANTHROPIC_API_KEY={}", ANTHROPIC, "Anthropic key"),
        ("{}", "sk-" + f"{RANDOM}T3BlbkFJ{RANDOM}", "OpenAI key"),
        ("id {}.", "AKIA" + "Q7LM2XV9RB4TZ8KD", "AWS key id"),
        ("{}", "xoxb-" + f"1234-5678-{RANDOM}", "Slack token"),
        ("{}", "sk_live_" + RANDOM * 2, "Stripe key"),
        ("?key={}&q=1", "AIza" + (RANDOM * 2)[:35], "Google key"),
        ("{}", "sk-or-v1-" + RANDOM * 3, "API key"),
        ("{}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}", "JSON web token"),
        ("İİ line\n{}\nmore", GITHUB, "GitHub token"),
        ("\x1b[32m{}\x1b[0m", GITHUB, "GitHub token"),
        ("密钥是{}。", GITHUB, "GitHub token"),
        ("key:\n{}\nnext", PEM, "private key"),
        ("{}… (cut)", PEM[:70], "private key"),
        ("postgres://postgres:{}@db/postgres", "postgres", "password in a URL"),
        ("redis://:{}@cache:6379", "p@ss%2Fword", "password in a URL"),
        ("-H 'Authorization: Bearer {}'", RANDOM, "authorization"),
        ("authorization: Basic {}", "YWRtaW46YWRtaW4=", "authorization"),
        ("Cookie: {}\nAccept: */*", f"sid={RANDOM}; theme=dark", "cookie"),
        ("İİ AWS_SECRET_ACCESS_KEY={}", f"/{RANDOM}+{RANDOM}", "API key"),
        ("client_secret: {}", RANDOM, "secret"),
        ('env["SERVICE_TOKEN"] = "{}"', RANDOM, "token"),
        ("deploy --token {} --force", RANDOM, "token"),
        ("DB_PASSWORD={}\nPORT=5432", "swordfish", "password"),
        ("DB_PASSWORD={} ./migrate", "sw0rd&fish;(7", "password"),
        ('login(password="{}")', "open sesame", "password"),
        ("curl -s -u admin:{} https://shop.example", "swordfish", "password"),
    ],
)
def test_a_credential_is_masked_as_text_and_within_json(around, secret, kind):
    text, expected = around.format(secret), around.format(f"[masked {kind} 1]")
    for _ in range(3):
        assert mask(text) == expected
        text, expected = (json.dumps({"text": each}, ensure_ascii=False) for each in (text, expected))


@pytest.mark.parametrize(
    "text",
    [
        "token = next_token(stream2)",
        "password: str",
        "connect(password=password, api_key=self.settings2.api_key)",
        "API_KEY=${API_KEY_2} DB_PASSWORD=$DB_PASSWORD",
        'api_key = "your-api-key-123"',
        'api_key = os.environ["KEY_2"]',
        '{"max_token": 4096, "input_tokens": 12345678, "password": ""}',
        "PRIVATE_KEY=/etc/ssl/site2.pem",
        "https://shop.example:8443/a@b",
        "MSG.getInstanceOfQueue.sendEverything",
        "task-0123456789abcdef0123456789abcdef",
        "commit 4f2a9c0e1b7d3a5f6c8e9d0b1a2c3e4f5a6b7c8d",
        "The bearer responsibility",
        "A key begins with -----BEGIN PRIVATE KEY----- and so on.",
        'password="[masked password 1]"',
    ],
)
def test_code_and_prose_are_left_alone(text):
    assert mask(text) == text


def test_a_secret_is_masked_wherever_it_is_repeated_or_cut():
    told = f"TOKEN={RANDOM}", f"TOKEN={RANDOM[::-1]}"
    assert mask(f"{RANDOM[::-1]} x{RANDOM}", *told) == "[masked token 2] x[masked token 1]"
    assert mask(f"try {GITHUB[:15]}… again", GITHUB) == "try [masked GitHub token 1]… again"


def test_secrets_that_overlap_leave_nothing():
    assert mask(RANDOM + "tail9", f"TOKEN={RANDOM}", f"TOKEN={RANDOM[10:]}tail9") == "[masked token 1][masked token 2]"


@given(st.text(), st.text())
def test_a_token_is_masked_whatever_surrounds_it(before, after):
    assert GITHUB[4:] not in mask(f"{before} {GITHUB} {after}")


def test_every_text_field_is_masked_and_no_record_is_kept():
    def filled(kind, /, **others):
        names = [each.name for each in fields(kind) if each.type in (str, str | None) and each.name != "key"]
        return kind(**dict.fromkeys(names, GITHUB), **others)

    blocks = [Block(Part.EDIT, GITHUB, GITHUB, GITHUB), Block(Part.IMAGE, f"https://shop.example/a.png?k={GITHUB}")]
    blocks.append(Block(Part.ARGUMENTS, "spelled otherwise", value={GITHUB: [GITHUB]}))
    event = filled(Event, kind=Kind.TOOL, kept=[GITHUB])
    full = FullRun(filled(Run, rewinds=[GITHUB]), Lineage.ROOT, filled(Run), 0, [event], [blocks], [GITHUB.encode()])
    [clean], masked = asyncio.run(prepare([full], Options()))
    assert GITHUB not in repr((clean, masked))
    assert clean.contents[0][2].value == {"[masked GitHub token 1]": ["[masked GitHub token 1]"]}
    assert full.run.title == GITHUB


def test_a_preview_keeps_no_piece_of_a_secret(tmp_path):
    calls = [tool(args={"command": f"{'x' * 90} {GITHUB}"}), tool(args={"user": "ann", "password": "sesame"})]
    [full], _ = prepared(tmp_path, [run("a", events=[*calls, screenshot()])])
    previews = [event.preview for event in full.events if event.is_tool_call]
    assert previews == [f"{'x' * 90} [masked GitHub token 1]…", "ann [masked password 1]"]
    assert full.contents[-1][0].text == PIXEL


def test_the_account_tells_kind_count_and_place(tmp_path):
    _, masked = prepared(tmp_path, leaky_runs())
    by_kind = {each.kind: each for each in masked}
    assert by_kind.keys() == {"GitHub token", "Anthropic key", "password"}
    assert str(by_kind["Anthropic key"]) == (
        "Anthropic key, 1 value, 1 time: “Deploy with [masked GitHub toke…”, step 1, shell result"
    )
    assert "“Task check”, step 1, answer" in by_kind["password"].places
    assert not any(secret in repr(masked) for secret in (GITHUB, ANTHROPIC, PASSWORD))


def test_the_checksum_of_a_masked_call_says_nothing_of_its_secret(tmp_path):
    def digest(password):
        [full], _ = prepared(tmp_path, [run("a", events=[tool(args={"password": password})])])
        return full.events[-1].digest

    assert digest("sesame") == digest("swordfish") != 0
