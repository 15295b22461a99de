"""The options of `--llm`, and what the commands say about it."""

import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from entail_core.cli import options
from entail_core.cli.terminal import EXIT_SET_ASIDE, say
from entail_core.text.plural import counted

if TYPE_CHECKING:
    from entail_core.llm.settings import Llm
    from entail_core.storage.location import Location

_Command = Callable[..., None]

_SERVER = options.together(
    click.option(
        "--llm",
        metavar="URL",
        help="Send what is in doubt to the LLM at this OpenAI-compatible base URL. Its key is in ENTAIL_LLM_KEY.",
    ),
    click.option("--llm-model", metavar="NAME", help="The LLM's name on that server."),
    click.option("--llm-concurrency", type=click.IntRange(min=1), help="Most requests at once. Default: 8."),
    click.option("--llm-max-requests", type=click.IntRange(min=0), help="Most requests in this run."),
    click.option("--llm-timeout", type=click.IntRange(min=1), metavar="SECONDS", help="For a reply. Default: 120."),
    click.option("--dry-run", is_flag=True, help="Count the LLM's requests and tokens. Send and store nothing."),
)
cache = click.option(
    "--llm-cache", type=options.PATH, metavar="DIR", help="Where replies are kept. Default: llm-cache in --out."
)
read_all = click.option("--llm-all", is_flag=True, help="Have the LLM read every citation, not only those in doubt.")


def llm(command: _Command) -> _Command:
    """Add the options, and hand them to the command as one argument `llm`, which is None without `--llm`."""

    @functools.wraps(command)
    def with_one_argument(llm: str | None, llm_model: str | None, dry_run: bool, **arguments: Any) -> None:
        names = ("cache", "concurrency", "max_requests", "timeout")
        limits = options.given({name: arguments.pop(f"llm_{name}", None) for name in names})
        if llm is None:
            if llm_model is not None or dry_run or limits or arguments.get("llm_all"):
                raise click.UsageError("--dry-run and the --llm-* options need --llm URL")
            return command(llm=None, **arguments)
        if llm_model is None:
            raise click.UsageError("--llm needs --llm-model NAME")
        from entail_core.llm.settings import Llm

        return command(llm=Llm(llm, llm_model, dry_run=dry_run, **limits), **arguments)

    return _SERVER(with_one_argument)


@contextmanager
def out_folder(out: str, llm: "Llm | None") -> Iterator[tuple["Location", "Llm | None"]]:
    """The folder that the job is to write, and its LLM. A dry run writes a scratch folder, but reads the real cache."""
    from entail_core.runs.scratch import scratch_folder
    from entail_core.storage.location import Location

    folder = Location.of(out)
    if llm is None or not llm.dry_run:
        yield folder, llm
        return
    with scratch_folder(folder) as scratch:
        yield scratch, llm.caching_in(folder)


def show_estimate(record: Mapping[str, Any], unit: str) -> None:
    """`record` is the `llm` entry of a dry run's record."""
    asked = counted(record["answered"] + record["unanswered"], unit)
    say(f"Dry run: nothing was sent or stored. {record['model']} would read {asked}.")
    say(
        f"That takes {counted(record['requests'], 'request')} of about {record['prompt_tokens']:,} prompt tokens "
        f"in all. The cache has the replies for {counted(record['cached_replies'], unit)}."
    )


def show_usage(record: Mapping[str, Any] | None, unit: str, again: str = "Run the command again") -> None:
    """`record` is the `llm` entry of a run's record, if it has one."""
    if not record:
        return
    tokens = record["prompt_tokens"] + record["completion_tokens"]
    say(
        f"{record['model']} read {counted(record['answered'], unit)}: {counted(record['requests'], 'request')} "
        f"and {counted(tokens, 'token')}, with {record['cached_replies']:,} from the cache."
    )
    if record["unanswered"]:
        say(f"{counted(record['unanswered'], unit)} got no usable reply. {again} to ask again.")
        for problem, count in sorted(record["problems"].items(), key=lambda item: -item[1]):
            say(f"{count:>9,}  {problem}")


def exit_if_unanswered(record: Mapping[str, Any] | None) -> None:
    if record and record["unanswered"]:
        sys.exit(EXIT_SET_ASIDE)
