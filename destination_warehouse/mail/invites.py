"""A calendar invitation (RFC 5545) as text, for the invitations that come with no other."""

import re

_FOLD = re.compile(r"\n[ \t]")
_PROPERTY = re.compile(r'^([A-Z-]++)((?:;(?:[^":\n]++|"[^"\n]*+")*+)?):(.*+)', re.MULTILINE)
_ESCAPE = re.compile(r"\\(.)")
_MOMENT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z)?)?")
_ZONE = re.compile(r'TZID="?([^";]++)')


def invite_to_text(calendar: str) -> str:
    event = _FOLD.sub("", calendar).partition("BEGIN:VEVENT")[2].partition("END:VEVENT")[0]
    before_alarms, _, rest = event.partition("BEGIN:VALARM")
    values: dict[str, str] = {}
    for name, parameters, value in _PROPERTY.findall(before_alarms + rest.rpartition("END:VALARM")[2]):
        values.setdefault(name, _moment(value, parameters) if name.startswith("DT") else _unescaped(value))
    when = " to ".join(values[name] for name in ("DTSTART", "DTEND") if values.get(name))
    lines = (
        values.get("SUMMARY"),
        when and f"When: {when}",
        values.get("LOCATION") and f"Where: {values['LOCATION']}",
        values.get("DESCRIPTION") and f"\n{values['DESCRIPTION']}",
    )
    return "\n".join(line for line in lines if line)


def _unescaped(value: str) -> str:
    return _ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], value).strip()


def _moment(value: str, parameters: str) -> str:
    if not (found := _MOMENT.match(value)):
        return value
    year, month, day, hour, minute, is_utc = found.groups()
    zone = "UTC" if is_utc else "".join(_ZONE.findall(parameters)[:1])
    return f"{year}-{month}-{day} {hour}:{minute} {zone}".rstrip() if hour else f"{year}-{month}-{day}"
