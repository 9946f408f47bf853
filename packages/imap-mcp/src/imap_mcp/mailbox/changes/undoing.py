"""Undoing a change from its journal. A step is struck out once dealt with, so an undo that stops can be resumed."""

from ..._shared.serving.call import Call
from ..account import Account
from .flagging import Flagger
from .journal import Flagging, Home, Hop, Journal
from .losses import Losses, why_absent
from .running import Outcome, Work, run
from .unmoving import Unmover
from .whereabouts import Whereabouts


class Undoing:
    def __init__(self, account: Account, name: str) -> None:
        self._account = account
        self.outcome = Outcome(Journal(account.state, name.strip()), 0, undoing=True)
        self.losses = Losses()
        self._reflagged: set[tuple[Home, int]] = set()

    async def run(self, call: Call) -> None:
        await run(self._account, call, self.outcome, self._work(), undoes=self.outcome.journal.name)

    async def _work(self) -> Work:
        # Read under the lock, so that of two calls with one undo the second finds it spent.
        journal = self.outcome.journal = Journal.load(self._account.state, self.outcome.journal.name)
        whereabouts = Whereabouts(self._account, journal)
        steps = [step for step in journal.steps if not isinstance(step, Hop)]
        self.outcome.total = len({(step.source, uid) for step in steps for uid in step.uids})
        counted: set[tuple[Home, int]] = set()
        await self._account.read(self._account.list_folders)
        for step in steps:
            # A message has one step for each of its flags.
            fresh = {(step.source, uid) for uid in step.uids} - counted
            counted |= fresh
            if isinstance(step, Flagging):
                await self._unflag(step, whereabouts)
            else:
                await Unmover(self._account, self.outcome, whereabouts, self.losses).reverse(step)
            # While nothing could be restored the undo stays good: undoing a later change may bring the mail back.
            if self.outcome.changed or not self.losses.messages:
                journal.drop(step)
            yield len(fresh)
        if self.outcome.changed:
            for rest in journal.steps:
                journal.drop(rest)
        elif not self.losses.messages and not self.outcome.untraced:
            self.outcome.note("Everything was as before the change already.")

    async def _unflag(self, step: Flagging, whereabouts: Whereabouts) -> None:
        await whereabouts.find_again(step, step.source, {uid: step.ids[uid] for uid in step.uids if uid in step.ids})
        for home, olds in whereabouts.by_home(step.source, step.uids).items():
            group = await whereabouts.present(home, list(olds))
            here = set(group.uids if group else ())
            self.losses.add(step.source, [old for uid, old in olds.items() if uid not in here], why_absent(group))
            if group and group.uids:
                flagger = Flagger(self._account, group, step.flag, not step.on)
                try:
                    await flagger.apply()
                finally:
                    self._reflagged |= {(home, uid) for uid in flagger.altered}
                    self.outcome.changed = len(self._reflagged)
                    self.outcome.unknown += len(flagger.unknown)
