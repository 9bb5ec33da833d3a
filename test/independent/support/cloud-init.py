"""Reads a JSON list of user data, and prints what cloud-init makes of each. It runs none of it."""
import json
import pathlib
import sys

import cloudinit
import jsonschema
from cloudinit import helpers, safeyaml, user_data, util


def stay_offline(event, _args):
    # cloud-init fetches what an #include part names.
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit("The user data makes cloud-init reach for the network.")


sys.addaudithook(stay_offline)
schema = pathlib.Path(cloudinit.__file__).parent / "config/schemas/schema-cloud-config-v1.json"
validator = jsonschema.Draft4Validator(json.loads(schema.read_text()))


def describe(part):
    found = {"type": part.get_content_type(), "body": util.decode_binary(util.fully_decoded_payload(part))}
    if found["type"] == "text/cloud-config":
        try:
            found["config"] = safeyaml.load(found["body"])
            validator.validate(found["config"])
        except Exception as error:
            found["error"] = str(error)[:200]
    return found


def parts_of(text):
    message = user_data.UserDataProcessor(helpers.Paths({})).process(text.encode())
    return [describe(part) for part in message.walk() if not user_data.is_skippable(part)]


json.dump([parts_of(text) for text in json.load(sys.stdin)], sys.stdout)
