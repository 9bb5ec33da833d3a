"""Judges requests by botocore's service models: a JSON list on stdin, and a JSON list of faults on stdout.

botocore's own validator leaves out enums, patterns and upper limits, so this walks the shapes itself.
"""

import functools
import json
import sys

import botocore.session
import regex

SERVICES = {"servicequotas": "service-quotas"}
TYPES = {
    "structure": dict,
    "map": dict,
    "list": list,
    "string": str,
    "blob": str,
    "timestamp": str,
    "boolean": bool,
    "integer": int,
    "long": int,
    "float": (int, float),
    "double": (int, float),
}
BITS = {"integer": 31, "long": 63}

model_of = functools.cache(botocore.session.get_session().get_service_model)


@functools.cache
def compiled(pattern):
    """The models hold Java's patterns, in which a character can be a pair of surrogates and \\w is ASCII."""

    def joined(pair):
        return json.loads(f'"{pair[0]}"')

    pattern = regex.sub(r"\\uD[89AB]\w\w\\uD[C-F]\w\w", joined, pattern, flags=regex.IGNORECASE)
    return regex.compile(pattern.replace("\\w", "a-zA-Z0-9_") if regex.search(r"\[[^]]*\\w", pattern) else pattern)


def faults(value, shape, path):
    kind, rules = shape.type_name, shape.metadata
    if value is None:  # It stands for a value that only AWS can supply.
        return
    if not isinstance(value, TYPES[kind]) or (isinstance(value, bool) and kind != "boolean"):
        yield path, f"not of type {kind}", value
        return
    size = value if isinstance(value, (int, float)) else len(value)
    if size < rules.get("min", size):
        yield path, f"under {rules['min']}", value
    if size > rules.get("max", size):
        yield path, f"over {rules['max']}", value
    if kind in BITS and abs(value) >= 2 ** BITS[kind]:
        yield path, f"too large for {kind}", value
    if "enum" in rules and value not in rules["enum"]:
        yield path, "not in the enum", value
    if kind == "string" and "pattern" in rules and not compiled(rules["pattern"]).fullmatch(value):
        yield path, "against the pattern", value

    if kind == "list":
        for item in value:
            yield from faults(item, shape.member, path)
    elif kind == "map":
        for key, item in value.items():
            yield from faults(key, shape.key, f"{path} key")
            yield from faults(item, shape.value, f"{path} value")
    elif kind == "structure":
        for name in set(shape.required_members) - value.keys():
            # The SDK makes up a token that is left out.
            if not shape.members[name].metadata.get("idempotencyToken"):
                yield f"{path}.{name}", "missing", None
        for name, item in value.items():
            if name in shape.members:
                yield from faults(item, shape.members[name], f"{path}.{name}")
            else:
                yield f"{path}.{name}", "unknown", None


def judge(call, given):
    service, operation = call.split(":")
    model = model_of(SERVICES.get(service, service))
    if operation not in model.operation_names:
        return [(call, "unknown", None)]
    shape = model.operation_model(operation).input_shape
    return faults(given, shape, call) if shape else [(f"{call}.{name}", "unknown", None) for name in given]


json.dump(
    [
        {"fault": f"{path} is {problem}", "value": str(value)[:80], "from": request.get("from")}
        for request in json.load(sys.stdin)
        for path, problem, value in judge(request["call"], request["input"])
    ],
    sys.stdout,
)
