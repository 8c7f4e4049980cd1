"""A plain CDK destination that knows only the protocol: it checks each record against its stream's schema,
and keeps the row with the highest cursor for each primary key."""

import json
import sys
from pathlib import Path

import jsonschema
from airbyte_cdk.destinations import Destination
from airbyte_cdk.models import AirbyteConnectionStatus, ConnectorSpecification, Status, Type


class KeyedDestination(Destination):
    def spec(self, logger):
        return ConnectorSpecification(connectionSpecification={"type": "object", "properties": {}})

    def check(self, logger, config):
        return AirbyteConnectionStatus(status=Status.SUCCEEDED)

    def write(self, config, configured_catalog, input_messages):
        file = Path(config["path"])
        tables = json.loads(file.read_bytes()) if file.exists() else {}
        streams = {entry.stream.name: entry.stream for entry in configured_catalog.streams}
        for message in input_messages:
            if message.type == Type.RECORD:
                upsert(
                    tables.setdefault(message.record.stream, {}),
                    streams[message.record.stream],
                    message.record.data,
                )
            elif message.type == Type.STATE:
                file.write_text(json.dumps(tables), encoding="utf-8")
                yield message


def upsert(table, stream, row):
    jsonschema.validate(row, stream.json_schema)
    key = json.dumps([row[field] for (field,) in stream.source_defined_primary_key])
    cursor = stream.default_cursor_field or []
    if [row[field] for field in cursor] >= [table.get(key, row)[field] for field in cursor]:
        table[key] = row


if __name__ == "__main__":
    KeyedDestination().run(sys.argv[1:])
