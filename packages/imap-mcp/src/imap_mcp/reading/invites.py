"""What an invitation says: what, when, where and from whom."""

import re
from datetime import UTC, date, datetime, timedelta

from .._shared.guard.cutting import shorten
from .._shared.guard.results import Data
from .._shared.limits import INVITE_FIELD_CHARS
from .._shared.mime.headers import Mailbox, format_addresses
from .calendar_file import CalendarFile, Component, Property

_MEETING_LINKS = ("CONFERENCE", "X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL")


class Invite(Data):
    """Times are in the event's own zone. For whole days `start` and `end` are dates, and `end` is the last day.

    `replaces` is the original start of the one occurrence of a series that this changes or cancels. `reply` is
    somebody's answer to an invitation.
    """

    title: str | None = None
    start: str | None = None
    end: str | None = None
    all_day: bool | None = None
    location: str | None = None
    organizer: str | None = None
    recurrence: str | None = None
    replaces: str | None = None
    cancelled: bool | None = None
    reply: str | None = None
    more_events: int | None = None


def read_invite(calendar_text: str) -> Invite | None:
    """The first event; of a series that comes with its exceptions, the series."""
    calendar = CalendarFile(calendar_text)
    events = [entry for entry in calendar.entries if entry.name == "VEVENT"]
    if not events:
        return None
    event = next((each for each in events if not each.text("RECURRENCE-ID")), events[0])
    fields = {name: _short(value) for name, value in _fields(calendar, event).items() if value}
    return Invite.model_validate({**fields, "more_events": len(events) - 1 or None}) if fields else None


def describe_calendar(calendar_text: str) -> str:
    """Every event and task, with its attendees and description. Empty if there is none."""
    calendar = CalendarFile(calendar_text)
    entries = [_describe(calendar, entry) for entry in calendar.entries]
    return "\n\n".join([*entries, *(["[The rest of the calendar was cut.]"] if calendar.cut else [])])


def _describe(calendar: CalendarFile, entry: Component) -> str:
    fields = _fields(calendar, entry)
    title = f"{'Task' if entry.name == 'VTODO' else 'Event'}: {fields.pop('title') or '(no title)'}"
    fields["due"] = _iso(_time(calendar, entry, "DUE"))
    fields["attendees"] = "" if fields["reply"] else _attendees(entry)
    fields["description"] = entry.text("DESCRIPTION")
    lines = (
        f"{name.replace('_', ' ')}: {'yes' if value is True else value}" for name, value in fields.items() if value
    )
    return "\n".join([title, *lines])


def _fields(calendar: CalendarFile, event: Component) -> dict[str, str | bool]:
    method = calendar.root.text("METHOD").upper()
    start, end = _span(calendar, event)
    answer = _attendees(event) if method in ("REPLY", "COUNTER") else ""
    return {
        "title": event.text("SUMMARY"),
        "start": _iso(start),
        "end": _iso(end),
        "all_day": start is not None and not isinstance(start, datetime),
        "location": event.text("LOCATION") or next(filter(None, map(event.text, _MEETING_LINKS)), ""),
        "organizer": ", ".join(map(_person, event.all("ORGANIZER")[:1])),
        "recurrence": _recurrence(calendar, event),
        "replaces": _iso(_time(calendar, event, "RECURRENCE-ID")),
        "cancelled": method == "CANCEL" or (event.text("STATUS").upper() == "CANCELLED" and not answer),
        "reply": f"{answer} proposes this time".strip() if method == "COUNTER" else answer,
    }


def _span(calendar: CalendarFile, event: Component) -> tuple[date | None, date | None]:
    start, end = _time(calendar, event, "DTSTART"), _time(calendar, event, "DTEND")
    if start is None:
        return None, end
    end = end or _after(event, start)
    if isinstance(start, datetime) and event.text("X-MICROSOFT-CDO-ALLDAYEVENT").upper() != "TRUE":
        return start, end
    if isinstance(start, datetime) and (start.hour or start.minute):
        return start, end  # Midnight somewhere else: which day is meant cannot be told.
    # The file names the day after the last, which a reader would take for one more day.
    first = date.fromordinal(start.toordinal())
    return first, max(first, date.fromordinal(max(end.toordinal() - 1, 1))) if end else first


def _after(event: Component, start: date) -> date | None:
    from icalendar import vDuration

    text = event.text("DURATION").upper()[:40]
    try:
        length: timedelta = vDuration.from_ical(text)  # type: ignore[no-untyped-call]
        if not isinstance(start, datetime) or start.tzinfo is None:
            return start + length
        # Days follow the clock, hours are elapsed time (RFC 5545 §3.3.6): they differ when the clocks change.
        days = timedelta(days=length.days if re.search("[DW]", text) else 0)
        end = ((start + days).astimezone(UTC) + length - days).astimezone(start.tzinfo)
    except (ValueError, OverflowError):
        return None
    return end


def _time(calendar: CalendarFile, event: Component, name: str) -> date | None:
    found = event.all(name)
    return calendar.time(found[0].value, found[0].params.get("TZID", "")) if found else None


def _recurrence(calendar: CalendarFile, event: Component) -> str:
    parts = [rule.value for rule in event.all("RRULE")]
    for name, word in (("RDATE", "also"), ("EXDATE", "except")):
        # The day alone names an occurrence, and needs no zone.
        days = [calendar.time(value.strip()[:8]) for each in event.all(name) for value in each.value.split(",")]
        if any(days):
            parts.append(f"{word} {', '.join(map(_iso, filter(None, days)))}")
    return " ".join(parts)


def _attendees(event: Component) -> str:
    answers = ((_person(each), each.params.get("PARTSTAT", "").lower()) for each in event.all("ATTENDEE"))
    return ", ".join(who if said in ("", "needs-action") else f"{who} {said}" for who, said in answers)


def _person(who: Property) -> str:
    address = re.sub(r"(?i)^mailto:", "", who.value)
    address = address if "@" in address else who.params.get("EMAIL", "")
    return format_addresses([Mailbox(who.params.get("CN", ""), address)]) or who.value


def _iso(moment: date | None) -> str:
    if isinstance(moment, datetime):
        return moment.isoformat(timespec="seconds")
    return moment.isoformat() if moment else ""


def _short(value: str | bool) -> str | bool:
    return value if isinstance(value, bool) else shorten(" ".join(value.split()), INVITE_FIELD_CHARS)
