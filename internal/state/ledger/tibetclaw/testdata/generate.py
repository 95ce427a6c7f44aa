"""Prints a chain of awkward values, hashed by Python itself.

    python3 generate.py 40 > awkward.json
"""
import hashlib
import json
import random
import struct
import sys

random.seed(1)
FLOATS = [0.0, -0.0, 1.0, 0.1, 1e-4, 9.999e-5, 1e15, 1e16, 9999999999999998.0, 1.5e300, 5e-324, 1e23,
          float("nan"), float("inf"), float("-inf")]
LETTERS = "ab '\"\\/\n\r\t\b\f\0\x1f\x7f\x80\xa0\xad\xe9\u2014\u200b\u2028\u4e2d\ue000\ufffd\uffff\udc80" \
          "\U0001f600\U0001fa77\U000e0001\U0010ffff"


def text():
    return "".join(random.choices(LETTERS, k=random.randrange(6)))


def value(depth=0):
    return random.choice([
        text,
        text,
        lambda: random.choice([None, True, False]),
        lambda: random.choice(FLOATS),
        lambda: struct.unpack("d", random.randbytes(8))[0],
        lambda: random.random() * 10 ** random.randrange(-6, 19),
        lambda: random.randrange(-10 ** random.randrange(30), 10 ** random.randrange(30)),
        lambda: [value(depth + 1) for _ in range(random.randrange(4 - depth))],
        lambda: {text(): value(depth + 1) for _ in range(random.randrange(4 - depth))},
    ])()


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


chain, parent = [], {"token_hash": digest("TIBET_GENESIS_BLOCK"), "token_id": None}
for index in range(int(sys.argv[1])):
    token = {"token_id": f"id-{index}", "agent_id": text(), "timestamp": 1.7e9 + random.random(),
             "erin": value() if index % 4 == 0 else {text(): value() for _ in range(4)}, "eraan": [text()],
             "eromheen": {text(): value() for _ in range(4)}, "erachter": text()}
    hashed = token | {"erin": str(token["erin"]), "parent_hash": parent["token_hash"]}
    parent = token | {"parent_id": parent["token_id"], "chain_index": index,
                      "token_hash": digest(json.dumps(hashed, sort_keys=True))}
    chain.append(json.dumps(parent))
print("[\n" + ",\n".join(chain) + "\n]")
