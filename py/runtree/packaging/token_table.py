"""Turns secretlint's recommended rules into the table that `analysis/masking/detection.py` reads.

Those rules are JavaScript. The package's source map holds each one apart, with its patterns as literals.
"""

import json
import re
from pathlib import Path

from runtree.packaging import pins
from runtree.packaging.downloads import npm_package

# By rule. A rule that a new release adds stops the build until it is named here or left out below.
KINDS = {
    "1password": "1Password token",
    "anthropic": "Anthropic key",
    "aws": "AWS key id",
    "cloudflare": "Cloudflare token",
    "databricks": "Databricks token",
    "docker": "Docker token",
    "figma": "Figma token",
    "github": "GitHub token",
    "gitlab": "GitLab token",
    "grafana": "Grafana token",
    "groq": "Groq key",
    "hashicorp-vault": "Vault token",
    "huggingface": "Hugging Face token",
    "linear": "Linear key",
    "notion": "Notion token",
    "npm": "npm token",
    "openai": "OpenAI key",
    "sendgrid": "SendGrid key",
    "shopify": "Shopify token",
    "slack": "Slack token",
    "stripe": "Stripe key",
    "tailscale": "Tailscale key",
    "vercel": "Vercel token",
}
# These need their JavaScript to tell a secret from its surroundings. detection.py has wider rules of its own for them.
LEFT_OUT = {"basicauth", "database-connection-string", "gcp", "privatekey", "filter-comments"}

_RULE = re.compile(r"/secretlint-rule-([\w-]+)/module/")
_LITERAL = re.compile(r"^\s*const \w+ = /(.+)/g[a-z]*;$", re.MULTILINE)
_WORD_START = re.compile(r"^(?:\\b|\(\?<!\\p\{L\}\))")
_ANY_TEXT = re.compile(r"(?<!\\)\.[*{]")


def write(path: Path) -> None:
    source_map = json.loads((npm_package(pins.SECRETLINT) / "module" / "index.js.map").read_bytes())
    table = [
        (KINDS[rule[1]], _in_python(literal))
        for name, source in zip(source_map["sources"], source_map["sourcesContent"], strict=True)
        if (rule := _RULE.search(name)) and rule[1] not in LEFT_OUT
        for literal in _LITERAL.findall(source)
        if not _ANY_TEXT.search(literal)
    ]
    if missing := set(KINDS.values()) - {kind for kind, _ in table}:
        raise LookupError(f"secretlint {pins.SECRETLINT.version} gave no pattern for {', '.join(sorted(missing))}")
    path.write_text(json.dumps(table, indent=1), encoding="utf-8")


def _in_python(literal: str) -> str:
    """A JavaScript pattern in Python's syntax.

    A leading test for the start of a word is left to the reader, since `re` is far quicker on a literal prefix.
    """
    return re.sub(r"\(\?<\w+>", "(?:", _WORD_START.sub("", literal))
