import asyncio
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from mail_common.account.state import State
from mail_common.account.sweeper import Sweeper

TABLES = "CREATE TABLE IF NOT EXISTS notes (text TEXT, expires REAL)"


class Machine:
    """Two clocks, of which the loop's stands still during sleep, and a state file with notes that expire."""

    def __init__(self, state):
        self.state, self.awake, self.slept, self.timers = state, 0, 0, []
        self.sweeper = Sweeper(
            state, TABLES, lambda db: db.execute("DELETE FROM notes WHERE expires < ?", [self.now()])
        )

    def now(self):
        return self.awake + self.slept

    def time(self):
        return self.awake

    def call_later(self, delay, run, context):
        self.timers.append((self.awake + delay, run))

    def note(self, text):
        with self.state.transaction(TABLES) as db:
            db.execute("INSERT INTO notes VALUES (?, ?)", (text, self.now() + 900))
        self.sweeper.expect(900)

    def run(self, seconds):
        end = self.awake + seconds
        while self.timers and self.timers[0][0] <= end:
            self.awake, run = self.timers.pop()
            assert not self.timers, "one timer is enough"
            run()
        self.awake = end

    def notes(self):
        return [text for (text,) in self.state.read(TABLES, "SELECT text FROM notes")]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    settings = SimpleNamespace(program="sample", variable=str, state_dir=tmp_path)
    with closing(State(settings, "sam")) as state, monkeypatch.context() as patch:
        machine = Machine(state)
        patch.setattr(asyncio, "get_running_loop", lambda: machine)
        patch.setattr(time, "time", machine.now)
        yield machine


def test_one_timer_runs_until_the_last_row_has_expired(machine):
    for _ in range(2):
        machine.note("early")
        machine.run(100)
        machine.note("late")
        machine.run(840)
        assert machine.notes() == ["late"]
        machine.run(100)
        assert not machine.notes() and not machine.timers


def test_what_expired_during_sleep_goes_soon_after_waking(machine):
    machine.note("old")
    machine.slept += 8 * 3600
    machine.run(30)
    assert not machine.notes() and not machine.timers


def test_a_clock_that_is_put_back_leaves_nothing_behind(machine):
    machine.note("old")
    machine.slept -= 600
    machine.run(1540)
    assert not machine.notes()


def test_what_is_erased_is_in_no_file(machine, tmp_path):
    machine.note("Private words")
    machine.run(940)
    assert not [file.name for file in tmp_path.glob("*.sqlite*") if b"Private words" in file.read_bytes()]
