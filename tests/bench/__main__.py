"""The command line: runs the parts, prints their tables, and writes the results."""

import contextlib
import json
import os
import platform
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import anyio
import click
import psutil
from platformdirs import user_cache_path

from tests.support import dovecot

from . import chart, floor, race, wide
from .jobs import title
from .network import BITS_PER_SECOND, RTT_MS
from .stage import Stage, tell

PARTS = {"race": race, "floor": floor, "wide": wide}
JOBS = {job.__name__: job for part in PARTS.values() for job in part.JOBS}
_CACHE = user_cache_path("mail-mcp-bench", appauthor=False)


@dataclass
class Options:
    parts: list
    jobs: list
    sizes: list
    repeats: int | None
    shapes: list
    delays: list
    transports: list
    all_routes: bool
    others: bool
    mail: Path | None
    seed: int
    out: Path
    cache: Path

    def picked(self, jobs):
        return [job for job in jobs if not self.jobs or job.__name__ in self.jobs]


def _several(name, kind, default, help):
    """An option that takes values separated by commas."""

    def split(context, option, text):
        return [kind.convert(word.strip(), option, context) for word in text.split(",") if word.strip()]

    return click.option(name, default=default, show_default=bool(default), metavar="A,B", callback=split, help=help)


@click.command(epilog="\b\nJobs:\n" + "\n".join(f"  {name:18}{title(job)}" for name, job in JOBS.items()))
@_several("--parts", click.Choice(list(PARTS)), ",".join(PARTS), "The parts to run.")
@_several("--jobs", click.Choice(list(JOBS)), "", "Only these jobs.")
@_several("--sizes", click.IntRange(1000), "1000,100000", "Messages in the inbox.")
@click.option(
    "--repeats", type=click.IntRange(1), help="Timed repeats of a job.  [default: race 7, floor 3 to 99, wide 3]"
)
@_several("--shapes", click.Choice(wide.SHAPES), ",".join(wide.SHAPES), "wide: the accounts to run on.")
@_several("--delays", click.IntRange(0), f"0,{RTT_MS},150", "wide: round trips, in ms.")
@_several("--transports", click.Choice(["stdio", "http"]), "stdio,http", "wide: how the client connects.")
@click.option(
    "--all-routes", is_flag=True, help="wide: every delay and transport on every account, not just the first."
)
@click.option("--others/--no-others", default=True, help="race: install and run the other servers.")
@click.option(
    "--mail", type=click.Path(exists=True, file_okay=False, path_type=Path), help="wide: also read these .eml files."
)
@click.option("--seed", default=1, show_default=True, help="Chooses the messages and senders.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=_CACHE / "results", show_default=True)
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), default=_CACHE, show_default=True)
def main(**given):
    """Time both servers. Writes results.md, results.json and race.svg, and fails if an answer of ours was wrong."""
    options = Options(**given | {"cache": given["cache"].resolve()})
    if sys.platform != "linux" or not dovecot.available():
        raise click.ClickException(f"The benchmarks need Linux and Dovecot: {dovecot.HOW_TO_GET}.")
    for folder in (options.out, options.cache):
        folder.mkdir(parents=True, exist_ok=True)
    (options.out / "servers.log").write_text("")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the scratch files go then too.
    with contextlib.ExitStack() as stack:
        faults = anyio.run(_run, Stage(stack, options))
    tell(f"the results are in {options.out}")
    if faults:
        raise click.ClickException(f"Wrong answers or errors of ours: {'; '.join(sorted(set(faults)))}")


async def _run(stage):
    options, faults = stage.options, []
    results = {"machine": _machine(), "seed": options.seed}
    pages = [results["machine"]]
    click.echo(pages[0])
    for name in options.parts:
        if not (found := await PARTS[name].measure(stage)):
            continue
        results[name] = found
        faults += PARTS[name].faults(found)
        pages.append("\n\n".join(filter(None, PARTS[name].markdown(found))))
        click.echo(f"\n{pages[-1]}")
        # After each part, so that a run that is broken off leaves what it had.
        (options.out / "results.json").write_text(json.dumps(results, indent=1) + "\n")
        (options.out / "results.md").write_text("\n\n".join(pages) + "\n", encoding="utf-8")
        if name == "race":
            (options.out / "race.svg").write_text(chart.svg(found), encoding="utf-8")
    return faults


def _machine():
    return (
        f"{os.cpu_count()} {platform.machine()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, load"
        f" {os.getloadavg()[0]:.1f} at the start, Python {platform.python_version()}. Dovecot over TLS, {RTT_MS} ms"
        f" round trip, {BITS_PER_SECOND / 1e6:.0f} Mbit/s. Medians."
    )


if __name__ == "__main__":
    main()
