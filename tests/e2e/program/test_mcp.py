"""The lines that `sonde mcp` reads. web/test/mcp.test.ts tries its tools with a real client."""

import json

import pytest

PING = '{"jsonrpc":"2.0","id":"é","method":"ping"}'
PONG = {"jsonrpc": "2.0", "id": "é", "result": {}}


def replies(sonde, text):
    return [json.loads(line) for line in sonde.run("mcp", stdin=text).stdout.splitlines()]


def request(number, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"


@pytest.mark.parametrize("text", [PING, f"\ufeff{PING}\r\n\r\n", f'{{"method":"new"}}\n{PING}\n'])
def test_line_ends_and_notifications(sonde, text):
    assert replies(sonde, text) == [PONG]


@pytest.mark.parametrize(
    "line, code",
    [
        (b"{", -32700),
        (b'"\xff"', -32700),
        (b"[" * 100_000, -32700),
        (b"[]", -32600),
        (b'{"id":null,"method":"ping"}', -32600),
        (b" " * (5 << 20), -32600),
        (b'{"id":1,"method":"resources/list"}', -32601),
        (b'{"id":1,"method":"tools/call"}', -32602),
    ],
)
def test_a_bad_line_costs_only_itself(sonde, line, code):
    answers = replies(sonde, line + b"\n" + PING.encode())
    answers.remove(PONG)
    assert [answer["error"]["code"] for answer in answers] == [code]


@pytest.mark.parametrize("asked, given", [("2024-11-05", "2024-11-05"), ("2999", "2025-11-25")])
def test_the_version_is_agreed(sonde, asked, given):
    (reply,) = replies(sonde, request(1, "initialize", protocolVersion=asked))
    assert reply["result"]["protocolVersion"] == given


@pytest.mark.threads
def test_calls_are_answered_in_order_after_the_input_ends(sonde):
    names = [sonde.write(f"stacks{i}", f"main;f{i} 1\n").name for i in range(20)]
    asked = [{"recording": name, "sql": "select name from stack_profile_frame"} for name in names]
    text = "".join(
        request(i, "tools/call", name="query", arguments=asked[i % 20]) for i in range(300)
    )
    answers = replies(sonde, text)
    assert [answer["id"] for answer in answers] == list(range(300))
    for i, answer in enumerate(answers):
        assert [f"f{i % 20}"] in json.loads(answer["result"]["content"][0]["text"])["rows"]


def test_diff_compares_the_sides_of_a_benchmark(sonde):
    printed = sonde.run("bench", "--no-profile", "--runs", 2, "true", "sleep 0.01").stdout
    sides = {"before": ["last#before"], "after": ["last#after"]}
    (reply,) = replies(sonde, request(1, "tools/call", name="diff", arguments=sides))
    assert reply["result"]["content"][0]["text"].split() == printed.split()
