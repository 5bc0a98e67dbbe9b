"""The Lua libraries of quotas/, in a real Redis and on a clock that the test sets."""

import json
import time

import pytest

from stack import PREFIX, ROOT

DAY_MS = 86400000
# A midnight to come, so that nothing expires while a test runs.
START = (int(time.time() * 1000) // DAY_MS + 2) * DAY_MS
LIBRARIES = "".join((ROOT / name).read_text() for name in (
    "core/lua/lib/calls.lua", "quotas/lua/lib/allowance.lua", "quotas/lua/lib/storage.lua"))


@pytest.fixture
def lua(module_stack):
    module_stack.redis.flushall()

    def call(function, *args):
        results = f"{function}(KEYS[1], unpack(cjson.decode(ARGV[1])))"
        script = LIBRARIES + "return cjson.encode({" + results + "})"
        return json.loads(module_stack.redis.eval(script, 1, PREFIX, json.dumps(args))) or [None]
    return call


def caller(**fields):
    return {"id": "jwt:1", "kind": "user", "counted": True, "daily": 100, "per_minute": 100,
            "in_flight": 100, **fields}


@pytest.mark.parametrize("bound, code, ends_ms", [
    ("daily", "daily_allowance", DAY_MS), ("per_minute", "rate_limit", 61000)])
def test_an_allowance_returns_when_retry_after_says(lua, bound, code, ends_ms):
    who = caller(**{bound: 2})
    for _ in range(2):
        assert lua("allowance_check", who, START + 1000) == [None]
        lua("allowance_charge", who, START + 1000)
    [refused] = lua("allowance_check", who, START + 2000)
    assert (refused["status"], refused["code"]) == (429, code)
    assert refused["retry_after_s"] == (ends_ms - 2000) // 1000
    assert lua("allowance_check", who, START + ends_ms - 1)[0]["code"] == code
    assert lua("allowance_check", who, START + ends_ms) == [None]


def test_a_refund_goes_only_to_the_day_that_paid(lua):
    who = caller()
    _, yesterday = lua("allowance_charge", who, START)
    receipts = [lua("allowance_charge", who, START + DAY_MS)[1] for _ in range(2)]
    steps = [(yesterday, True, [2, 2]), (receipts[0], False, [2, 1]), (receipts[1], True, [1, 0])]
    for receipt, refund, today_and_in_flight in steps:
        lua("allowance_release", who["id"], receipt, refund)
        assert lua("allowance_usage", who["id"], START + DAY_MS)[0][:2] == today_and_in_flight


def test_a_service_is_bounded_only_in_flight(lua):
    who = caller(kind="service", counted=False, daily=0, per_minute=0, in_flight=1)
    assert lua("allowance_check", who, START) == [None]
    usage, receipt = lua("allowance_charge", who, START)
    assert usage[:2] == [0, 1]
    assert lua("allowance_check", who, START)[0]["code"] == "too_many_in_flight"
    lua("allowance_release", who["id"], receipt, False)
    assert lua("allowance_check", who, START) == [None]


def test_standing_is_checked_with_the_charge(lua, module_stack):
    key, anonymous = caller(id="key:1"), caller(id="anon:1", kind="anonymous")
    module_stack.redis.hset(PREFIX + "key:1", mapping={"kind": "user", "expires_ms": START + 1})
    assert lua("allowance_check", key, START) == [None]
    assert lua("allowance_check", key, START + 1)[0]["code"] == "key_expired"
    module_stack.redis.hset(PREFIX + "key:1", "revoked_ms", 1)
    assert lua("allowance_check", key, START)[0]["code"] == "key_revoked"
    assert lua("allowance_check", anonymous, START)[0]["code"] == "anonymous_disabled"
    assert module_stack.redis.keys(PREFIX + "usage:*") == []


def test_an_anonymous_count_expires_with_its_day(lua, module_stack):
    lua("allowance_charge", caller(id="anon:1", kind="anonymous"), START + 5)
    expiry = module_stack.redis.execute_command("PEXPIRETIME", PREFIX + "usage:anon:1")
    assert expiry == START + DAY_MS


def test_storage_counts_each_item_once_until_it_goes(lua, module_stack):
    for _ in range(2):
        lua("storage_charge", "key:1", "example:a", 6000)
    lua("storage_charge", "key:1", "blob:b", 1, START + 10)
    assert lua("storage_used", "key:1", START) == [7024]
    assert lua("storage_check", "key:1", "example:a", 8976, 10000, START) == [None]
    assert "quota" in lua("storage_check", "key:1", "example:c", 4000, 10000, START)[0]
    assert lua("storage_check", "key:1", "example:c", 4000, 10000, START + 10) == [None]
    lua("storage_release", "key:1", "example:a")
    assert module_stack.redis.keys() == []
