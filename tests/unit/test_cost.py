from datetime import UTC, datetime
from importlib.resources import files

import genai_prices
import pytest
from genai_prices.data import providers

from runtree.analysis.cost import PRICES_DATE, estimate, quote
from runtree.model import Usage
from runtree.packaging import price_table
from tests.generate import webbrain
from tests.library import Library

SMALL = Usage(input=1_200, output=340, cache_read=15_000, cache_write=800)
USAGES = [SMALL, Usage(input=200_000, output=9), Usage(input=200_001, output=9), Usage(7, 4_000, 900_000, 60_000)]
TIMES = [datetime(2025, 3, 1, 18, tzinfo=UTC), datetime(2026, 12, 1, 3, tzinfo=UTC), datetime(2027, 6, 1, tzinfo=UTC)]


def reference(model, usage, at, provider=None, context=None):
    counts = genai_prices.Usage(
        input_tokens=usage.context,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        cache_write_1h_tokens=usage.cache_write_1h or 0,
    )
    return genai_prices.calc_price(
        counts, model, provider_id=provider, genai_request_timestamp=at, price_context=context
    )


def check(name, model, provider=None):
    """Compare at each size and time. False where the package itself does not find the model."""
    try:
        reference(model, SMALL, TIMES[0], provider)
    except LookupError:
        return False
    for at in TIMES:
        for usage in USAGES:
            expected = reference(model, usage, at, provider)
            price = expected.model_price
            by_other_units = price.input_mtok is None and price.output_mtok is None and any(vars(price).values())
            wanted = None if by_other_units else pytest.approx(float(expected.total_price), rel=1e-9)
            assert estimate(name, usage, at.timestamp() * 1000) == wanted, (name, usage, at)
    return True


def test_a_bare_name_costs_what_the_package_calculates():
    names = {model.id for provider in providers if provider.model_match for model in provider.models}
    assert sum(check(name, name) for name in sorted(names) if "/" not in name) > 300


@pytest.mark.parametrize("provider", ["aws", "azure", "deepseek", "groq", "perplexity", "together"])
def test_a_name_with_its_provider_costs_what_the_package_calculates(provider):
    [models] = [each.models for each in providers if each.id == provider]
    assert sum(check(f"{provider}/{model.id}", model.id, provider) for model in models) > len(models) / 2


@pytest.mark.parametrize(
    ("name", "model", "provider"),
    [
        ("Claude-Sonnet-4-5-20250929", "claude-sonnet-4-5", "anthropic"),
        ("gpt-5.2-20251211", "gpt-5.2", "openai"),
        ("azure/gpt-4o", "gpt-4o", "azure"),
        ("vertex_ai/gemini-2.5-pro", "gemini-2.5-pro", "google"),
        ("meta-llama/llama-3.3-70b-instruct", "meta-llama/llama-3.3-70b-instruct", "openrouter"),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", "us.anthropic.claude-sonnet-4-20250514-v1:0", "aws"),
    ],
)
def test_names_as_tools_write_them(name, model, provider):
    assert check(name, model, provider)


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("codexresponses.gpt-5.4?reasoning=high", "gpt-5.4"),
        ("gpt-5.4[1m]", "gpt-5.4"),
        ("GPT-5.4 (xhigh)", "gpt-5.4"),
        ("gpt-5.4-mini-high", "gpt-5.4-mini"),
        ("gpt-5.4-2027-01-31", "gpt-5.4"),
        ("openai:gpt-5-mini", "gpt-5-mini"),
        ("gateway/team/gpt-5-mini-latest", "gpt-5-mini"),
        ("prod-gpt-4o-mini", "gpt-4o-mini"),
        ("models/gemini-2.5-pro", "gemini-2.5-pro"),
        ("gemini-2-5-pro", "gemini-2.5-pro"),
        ("Claude Sonnet 4.5", "claude-sonnet-4-5"),
        ("opus-4.8-thinking", "claude-opus-4-8"),
        ("claude-opus-4-8[1m]", "claude-opus-4-8"),
        ("claude-haiku-4-5@20251001", "claude-haiku-4-5"),
        ("litellm_proxy/anthropic/claude-haiku-4-5", "claude-haiku-4-5"),
        ("bedrock/converse/us.anthropic.claude-sonnet-4-6", "us.anthropic.claude-sonnet-4-6"),
        (
            "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-4-6",
            "us.anthropic.claude-sonnet-4-6",
        ),
    ],
)
def test_a_decorated_name_costs_what_the_plain_one_does(name, plain):
    assert quote(name, SMALL, None) == quote(plain, SMALL, None) is not None


@pytest.mark.parametrize(
    ("name", "plain", "tier"),
    [
        ("claude-opus-4-8-fast", "claude-opus-4-8", "fast"),
        ("anthropic/claude-opus-4.6-fast", "claude-opus-4-6", "fast"),
        ("gpt-5.4-high-fast", "gpt-5.4", "fast"),
        ("openai/gpt-5.4:flex", "gpt-5.4", "flex"),
    ],
)
def test_a_name_may_ask_for_a_tier(name, plain, tier):
    assert (
        estimate(name, SMALL, None) == estimate(plain, SMALL._replace(tier=tier), None) != estimate(plain, SMALL, None)
    )


def test_every_tier_and_one_hour_write_costs_what_the_package_calculates():
    at, checked = TIMES[2], 0
    for provider in providers:
        for model in provider.models:
            for variant in (model.is_match(model.id) and model.price_variants) or ():
                [(key, tier)] = variant.when.items()
                if key not in ("speed", "service_tier", "processing") or model.get_prices(at).input_mtok is None:
                    continue
                for usage in (SMALL, USAGES[3]):
                    hour = 500 if model.get_prices(at).cache_write_1h_mtok else None
                    usage = usage._replace(tier=tier, cache_write_1h=hour)
                    expected = reference(model.id, usage, at, provider.id, variant.when).total_price
                    quoted = quote(f"{provider.id}/{model.id}", usage, at.timestamp() * 1000)
                    assert quoted == (pytest.approx(float(expected)), False, False), (model.id, usage)
                checked += 1
    assert checked > 200


def test_a_tier_keeps_its_proportion_before_the_package_checked_it():
    for month in (7, 9):  # the standard rate was cut in August
        at = datetime(2026, month, 20, tzinfo=UTC).timestamp() * 1000
        assert estimate("gpt-5.6-sol", SMALL._replace(tier="priority"), at) == pytest.approx(
            2 * estimate("gpt-5.6-sol", SMALL, at)
        )


def test_our_own_rates_fill_in_for_the_package():
    assert estimate("claude-opus-4-7", Usage(10**6, 10**6, tier="fast"), None) == pytest.approx(30 + 150)
    hour = Usage(cache_write=100_000, cache_write_1h=100_000)
    assert quote("vertex_ai/claude-3-7-sonnet", hour, None) == (pytest.approx(0.6), False, False)


@pytest.mark.parametrize(
    ("change", "is_low", "is_high"),
    [
        ({"tier": "turbo"}, True, False),
        ({"cache_write_1h": 5}, True, False),
        ({"tier": "flex"}, False, True),
        ({"tier": "Default"}, False, False),
    ],
)
def test_the_standard_rate_stands_in_for_an_unknown_one_and_says_so(change, is_low, is_high):
    assert quote("gpt-4o", SMALL._replace(**change), None) == (estimate("gpt-4o", SMALL, None), is_low, is_high)


@pytest.mark.parametrize(
    "name",
    ["", "demo-large", "claude", "sonnet", "<synthetic>", "ollama/gpt-oss-20b", "marco-o1", "gpt-5.4-tiny", "a/" * 999],
)
def test_an_unknown_model_has_an_unknown_cost(name):
    assert estimate(name, SMALL, None) is None


def test_unknown_usage_has_an_unknown_cost():
    assert estimate("gpt-4o", Usage(), None) is None
    assert estimate("gpt-4o", Usage(input=0, output=0), None) == 0


def test_a_call_with_no_time_is_priced_on_the_date_of_the_table():
    on_that_day = reference("o3", SMALL, datetime.fromisoformat(PRICES_DATE))
    assert estimate("o3", SMALL, None) == pytest.approx(float(on_that_day.total_price))
    assert estimate("o3", SMALL, None) != estimate("o3", SMALL, 0)


def test_the_table_in_use_is_what_the_package_gives_today(tmp_path):
    price_table.write(tmp_path / "prices.json")
    assert (tmp_path / "prices.json").read_bytes() == files("runtree.analysis").joinpath("prices.json").read_bytes()


def test_a_release_with_no_date_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(genai_prices, "__version__", "99.0")
    with pytest.raises(LookupError, match=r"99\.0 has no date"):
        price_table.write(tmp_path / "prices.json")


def stating(tmp_path, model, events=(), **totals):
    """A run of ten calls, of which only `events` were kept."""
    totals = {"llmResponseCount": 10, "totalInputTokens": 1_000_000, "totalOutputTokens": 1_000} | totals
    stored = webbrain.run("a", events=events, model=model, **totals)
    return Library(webbrain.write(tmp_path / "a.json", [stored])).run("a")


def test_stated_totals_are_priced_as_calls_of_equal_size(tmp_path):
    run = stating(tmp_path, "gemini-2.5-pro")
    each = estimate("gemini-2.5-pro", Usage(100_000, 100), webbrain.START)
    assert (run.totals.estimate, run.totals.unpriced_calls) == (pytest.approx(10 * each), 0)
    assert run.totals.estimate < estimate("gemini-2.5-pro", run.totals.usage, webbrain.START)
    assert run.prices_date == PRICES_DATE


def test_the_calls_that_were_kept_are_priced_by_their_own_model(tmp_path):
    kept = webbrain.call(input=100_000, output=100, model="gpt-4o")
    own, other = (estimate(model, Usage(100_000, 100), webbrain.START) for model in ("gpt-4o", "gpt-4o-mini"))
    assert stating(tmp_path, "gpt-4o-mini", kept).totals.estimate == pytest.approx(own + 9 * other)
    partial = stating(tmp_path, "unlisted", kept).totals
    assert (partial.estimate, partial.unpriced_calls) == (pytest.approx(own), 9)


def test_a_stated_cost_or_an_unknown_model_gets_no_estimate(tmp_path):
    assert stating(tmp_path, "gpt-4o", totalCost=0.5).totals.dollars == 0.5
    unknown = stating(tmp_path, "unlisted").totals
    assert (unknown.dollars, unknown.unpriced_calls) == (None, 10)
