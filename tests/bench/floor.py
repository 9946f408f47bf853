"""The floor: each warm job of ours beside the same commands sent bare.

One of our servers is timed over TLS. A second does the same job on a plain connection, where the relay can record its
commands. Those are then sent again over TLS, batch by batch, through a line of the same kind. A job that changes mail
cannot be done twice on one account, so each of the three then has its own, all alike.
"""

import contextlib
import statistics
import uuid

from .bare import BareImap, BareSmtp, Replay
from .contenders import Ours
from .jobs import changing, common, reading, title, writing
from .stage import Tally, tell
from .tables import number, table

_ON_ONE_ACCOUNT = (*common.JOBS, reading.peek_new, reading.thread, reading.search_everywhere)
_QUICK = (common.newest, common.search, common.read_one, common.read_ten)
_CHANGING = (
    reading.new_mail,
    changing.flag,
    changing.move,
    writing.create_draft,
    writing.update_draft,
    writing.send_draft,
)
JOBS = (*_ON_ONE_ACCOUNT, *_CHANGING, *changing.BULK)


async def measure(stage):
    options, rows = stage.options, []
    if jobs := options.picked(_ON_ONE_ACCOUNT):
        for size in options.sizes:
            rows += await _compare(stage, jobs, size, [stage.store(size)] * 3)
    for group, size in ((_CHANGING, min(options.sizes)), (changing.BULK, changing.BULK_SIZE)):
        if jobs := options.picked(group):
            rows += await _compare(stage, jobs, size, _triplets(stage, size))
    return rows


def _triplets(stage, size):
    """The recording holds the login, so the account that it is replayed on has the same name, on another Dovecot."""
    user = f"{uuid.uuid4().hex[:8]}@example.com"
    bare = stage.new_store(size, "twin", user)
    return stage.new_store(size), stage.new_store(size, user=user, twin=bare), bare


async def _compare(stage, jobs, size, stores):
    rows, seed = [], next(stage.seeds)
    sends = {common.send, writing.send_draft}.intersection(jobs)
    how = {"seed": seed, "kinds": ["imap", "smtp"] if sends else ["imap"]}
    async with contextlib.AsyncExitStack() as stack:
        timed, recorded = [
            await stack.enter_async_context(stage.run(Ours(linked=writing.send_draft in jobs), store, tls=tls, **how))
            for store, tls in zip(stores, ("implicit", "none"), strict=False)
        ]
        bare = _BareSide(stage, stack, stores[2])
        for job in jobs:
            tell(f"floor, {size:,}: {job.__name__}")
            ours, recording, floors = Tally(), Tally(), []
            for turn in range((stage.options.repeats or _repeats(job)) + 1):
                await ours.attempt(job, timed, warm_up=turn == 0)
                await recording.attempt(job, recorded)
                floors.append(bare.repeat(recorded))
            rows.append(_row(job, size, ours, recording, list(filter(None, floors[1:])), timed.peak_mb()))
    return rows


def _repeats(job):
    """A millisecond matters in the quick jobs. At 99, reading ten takes in nearly every message of 1,000 once."""
    return 99 if job in _QUICK else 3 if job in changing.BULK else 9


class _BareSide:
    def __init__(self, stage, stack, store):
        targets = {"imap": (BareImap, store.account.server), "smtp": (BareSmtp, stage.smtp)}
        self._lines, self._replays = {}, {}
        for kind, (protocol, server) in targets.items():
            self._lines[kind] = stack.enter_context(stage.network.line(server.ports["implicit"]))
            self._replays[kind] = stack.enter_context(contextlib.closing(Replay(protocol, self._lines[kind].port())))

    def repeat(self, recorded):
        """Replay all that the run sent since the last time. Gives the ms and the bytes of its timed stretch."""
        seconds = size = 0
        for kind, replay in self._replays.items():
            requests, line = recorded.lines[kind].take_requests(), self._lines[kind]
            window = recorded.sample.readings[kind] if recorded.sample else ()
            first, last = [reading.round_trips for reading in window] or (0, 0)
            replay.play([request for request in requests if request[0] <= first])
            before = line.read()
            seconds += replay.play([request for request in requests if first < request[0] <= last])
            after = line.read()
            size += after.sent - before.sent + after.received - before.received
            replay.play([request for request in requests if request[0] > last])
        return recorded.sample and (seconds * 1000, size)


def _row(job, size, ours, recording, floors, peak_mb):
    row = {"job": job.__name__, "title": title(job), "size": size, "peak_mb": peak_mb} | ours.summary()
    row["faults"] = list(ours.faults | recording.faults)
    if not (floors and row["ms"]):
        return row
    floor_ms, floor_bytes = map(statistics.median, zip(*floors, strict=True))
    # Were the replay refused, or answered from another folder, it would move far less or far more.
    alike = abs(floor_bytes - row["bytes"]) < 0.5 * row["bytes"] + 2000
    return row | {"floor_ms": floor_ms, "floor_bytes": floor_bytes, "ratio": row["ms"] / floor_ms, "alike": alike}


def markdown(rows):
    yield "### Warm jobs beside the same commands sent bare"
    head = ["Job", "Messages", "Round trips", "Ours, ms", "Bare, ms", "Added, ms", "Ours ÷ bare", "Peak so far, MB"]
    yield table(head, [_cells(row) for row in rows])
    yield "\n".join(f"- {row['title']}: {fault}." for row in rows for fault in row["faults"])
    if not all(row.get("alike", True) for row in rows):
        yield "‡ The bare commands moved a very different amount of data, so this floor is in doubt."


def _cells(row):
    added = row["ms"] - row["floor_ms"] if "floor_ms" in row else None
    times = [number(value, 1) for value in (row["ms"], row.get("floor_ms"), added)]
    ratio = number(row.get("ratio"), 2) + " ‡" * (not row.get("alike", True))
    return [row["title"], number(row["size"]), number(row.get("round_trips")), *times, ratio, number(row["peak_mb"])]


def faults(rows):
    return [fault for row in rows for fault in row["faults"]]
