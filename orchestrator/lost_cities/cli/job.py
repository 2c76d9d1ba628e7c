"""`lost-cities job`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import grpc
from google.protobuf.empty_pb2 import Empty

from lost_cities.cli.messages import plain, save_pieces
from lost_cities.cli.options import parse_rules
from lost_cities.cli.output import (
    json_option,
    plus_minus,
    print_json,
    print_table,
    progress,
    say,
    warn,
)
from lost_cities.cli.remote import patiently, server_options
from lost_cities.sdk.connection import connect
from lost_cities.v1 import training_pb2 as pb
from lost_cities.v1.training_pb2_grpc import JobsStub
from lost_cities.wire.messages import rules_to_wire

EXIT_NO_VERDICT = 3  # 1 and 2 are taken by bad input and bad usage
_COUNT = click.IntRange(1, 2**32 - 1)
_VERDICTS = (pb.JOB_STATE_REGISTERED, pb.JOB_STATE_REJECTED)
_job_argument = click.argument("job_id", metavar="JOB", type=_COUNT)


@click.group("job")
def command() -> None:
    """Submit, watch and cancel training jobs. All need the operator's token."""


@command.command()
@click.argument("name")
@click.option("--minutes", type=float, metavar="M", help="How long to train.")
@click.option("--iterations", type=_COUNT, metavar="N", help="A fixed amount of work instead.")
@click.option(
    "--rules",
    multiple=True,
    metavar="PRESET",
    help="As for `train`; repeat it for more.  [default: those of the current version]",
)
@click.option(
    "--from",
    "start",
    metavar="NAME[@VERSION]",
    help="The server's policy to go on from.  [default: the current version, if any]",
)
@click.option("--fresh", is_flag=True, help="Start from nothing.")
@click.option("--workers", type=_COUNT, default=1, metavar="N", help="Processes, one a core.")
@click.option("--seed", type=click.IntRange(0, 2**64 - 1), metavar="N", help="[default: random]")
@click.option("--wait", is_flag=True, help="Then do as `job watch` does.")
@server_options
@json_option
def submit(
    rules: tuple[str, ...],
    start: str | None,
    fresh: bool,
    wait: bool,
    server: str,
    token: str | None,
    as_json: bool,
    **terms: Any,
) -> None:
    """Have a worker train the next version of NAME, and register it if it passes the gate."""
    if (terms["minutes"] is None) == (terms["iterations"] is None):
        raise click.UsageError("give one of --minutes and --iterations")
    if fresh and start is not None:
        raise click.UsageError("give only one of --from and --fresh")
    configs = [rules_to_wire(parse_rules(text)) for text in rules]
    request = pb.SubmitJobRequest(rules=configs, start="" if fresh else start, **terms)
    with connect(server, token) as channel:
        stub = JobsStub(channel)
        job = stub.SubmitJob(request)
        if wait:
            _watch(stub, job, as_json)
        else:
            _show(job, as_json)


@command.command()
@_job_argument
@server_options
@json_option
def watch(job_id: int, server: str, token: str | None, as_json: bool) -> None:
    """Wait for a job to end. Ctrl-C leaves it running.

    Exits with 0 once the gate has given its verdict, either way, and with 3 if the job failed or
    was cancelled.
    """
    with connect(server, token) as channel:
        stub = JobsStub(channel)
        _watch(stub, stub.GetJob(pb.JobRef(job_id=job_id)), as_json)


@command.command()
@_job_argument
@server_options
@json_option
def show(job_id: int, server: str, token: str | None, as_json: bool) -> None:
    """Show a job as it stands. The JSON has its learning curve."""
    with connect(server, token) as channel:
        _show(JobsStub(channel).GetJob(pb.JobRef(job_id=job_id)), as_json)


@command.command("list")
@server_options
@json_option
def list_jobs(server: str, token: str | None, as_json: bool) -> None:
    """Show the latest 100 jobs."""
    with connect(server, token) as channel:
        listing = JobsStub(channel).ListJobs(Empty())
    if as_json:
        jobs = list(map(_as_json, listing.jobs))
        return print_json({"jobs": jobs, "workers_online": listing.workers_online})
    if rows := [
        (job.job_id, job.request.name, _state(job), f"{job.progress:.0%}", job.detail)
        for job in listing.jobs
    ]:
        print_table(("Job", "Policy", "State", "Trained", ""), rows)
    else:
        say("No jobs yet. Start one with `lost-cities job submit NAME --minutes M`.")
    return say(f"Workers online: {listing.workers_online}")


@command.command()
@_job_argument
@server_options
@json_option
def cancel(job_id: int, server: str, token: str | None, as_json: bool) -> None:
    """Stop a job for good. Nothing is registered."""
    with connect(server, token) as channel:
        _show(JobsStub(channel).CancelJob(pb.JobRef(job_id=job_id)), as_json)


@command.command()
@_job_argument
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@server_options
def download(job_id: int, file: Path, server: str, token: str | None) -> None:
    """Save what a job trained as a new policy file, whether or not it passed the gate."""
    with connect(server, token) as channel:
        save_pieces(JobsStub(channel).DownloadJobPolicy(pb.JobRef(job_id=job_id)), file)


def _watch(stub: JobsStub, job: pb.Job, as_json: bool) -> None:
    ref, told = pb.JobRef(job_id=job.job_id), None
    with progress(f"Job {job.job_id}", 100) as update:
        while job.state < pb.JOB_STATE_REGISTERED:
            with suppress(grpc.RpcError):  # the next call says what is wrong, or waits it out
                for job in stub.WatchJob(ref):
                    if job.state < pb.JOB_STATE_REGISTERED and (job.state, job.detail) != told:
                        warn(_headline(job))
                        told = job.state, job.detail
                    update(int(100 * job.progress), f"{job.games:,} games")
            job = patiently(lambda: stub.GetJob(ref))
    _show(job, as_json)
    raise SystemExit(0 if job.state in _VERDICTS else EXIT_NO_VERDICT)


def _show(job: pb.Job, as_json: bool) -> None:
    if as_json:
        return print_json(_as_json(job))
    say(_headline(job))
    if job.games:
        start = job.request.start or "nothing"
        say(f"Trained from {start} on {job.games:,} games, {job.progress:.0%} of the run.")
    if rows := [
        (
            match.opponent,
            f"{match.games:,}",
            f"{match.win_rate:.1%}",
            plus_minus(match.mean_margin, match.margin_error),
            "passed" if match.passed else "failed",
        )
        for match in job.gate
    ]:
        print_table(("Against", "Games", "Win rate", "Margin", "Gate"), rows)
    return None


def _headline(job: pb.Job) -> str:
    state, detail = _state(job), job.detail
    standing = detail if detail.startswith(state) else f"{state}, {detail}" if detail else state
    return f"Job {job.job_id} for {job.request.name}: {standing}."


def _state(job: pb.Job) -> str:
    return pb.JobState.Name(job.state).removeprefix("JOB_STATE_").lower()


def _as_json(job: pb.Job) -> dict[str, Any]:
    fields: dict[str, Any] = plain(job)
    return fields | {"state": _state(job), "registered": job.state == pb.JOB_STATE_REGISTERED}
