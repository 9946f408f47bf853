import asyncio
from contextlib import nullcontext
from types import SimpleNamespace

from mail_common.account.sweeper import Sweeper


async def test_one_timer_runs_until_the_last_row_has_expired(tmp_path, monkeypatch):
    now, timers, sweeps = 0, [], []
    loop = SimpleNamespace(time=lambda: now, call_later=lambda delay, run, context: timers.append((now + delay, run)))
    monkeypatch.setattr(asyncio, "get_running_loop", lambda: loop)
    state = SimpleNamespace(folder=tmp_path, transaction=nullcontext)
    sweeper = Sweeper(state, "", lambda _: sweeps.append(now))
    for start in 0, 5000:
        for now in range(start, start + 50):  # noqa: B007
            sweeper.expect(900)
        while timers:
            ((now, run),) = timers
            timers.clear()
            run()
    assert sweeps == [901, 931, 961, 5901, 5931, 5961]
