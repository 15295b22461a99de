"""`entail inspect`"""

import json
import sys
from typing import TYPE_CHECKING

import click

from entail_core.cli import options
from entail_core.cli.terminal import EXIT_SET_ASIDE, say
from entail_core.text.plural import counted

if TYPE_CHECKING:
    from entail_core.formats.decisions.inspection import Inspection
    from entail_core.law.decision import Decision
    from entail_core.law.opinions import Opinion
    from entail_core.law.uses import Use

_START_SHOWN = 60
_END_SHOWN = 35


@click.command()
@click.argument("files", type=options.PATH, nargs=-1, required=True, metavar="FILE...")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON a decision, with whole texts.")
@options.authorities
def inspect(files: tuple[str, ...], as_json: bool, authorities: str | None) -> None:
    """Show how files of decisions are read, without Ray or a model.

    FILE is a decision, a table of decisions, a folder or a zip, in any form that `link` reads.
    """
    from entail_core.formats.decisions.inspection import inspections

    shown = set_aside = 0
    for inspection in inspections(files, authorities):
        if as_json:
            # JSON escapes all but printable ASCII, so it cannot steer the terminal.
            click.echo(json.dumps(inspection.as_json()))
        else:
            if shown:
                say("")
            _show(inspection)
        shown += 1
        if inspection.decision is None:
            set_aside += 1
    if not shown:
        raise click.ClickException(f"there are no files to read in {', '.join(files)}")
    if set_aside:
        sys.exit(EXIT_SET_ASIDE)


def _show(inspection: "Inspection") -> None:
    say(inspection.path)
    decision = inspection.decision
    if decision is None:
        say(f"  Set aside: {inspection.rejected}")
        return
    say(f"  Citation: {'; '.join(decision.citations)}")
    say(f"  {_summary(decision)}, and {counted(len(inspection.uses), 'use')} of citations.")
    if french := decision.french:
        say(f"  In French: {_summary(french)}.")
    if warning := decision.numbering_warning:
        say(f"  Check the numbering: {warning}.")
    uses: dict[str | None, list[Use]] = {}
    for use in inspection.uses:
        uses.setdefault(use.citing_paragraph, []).append(use)
    opinion = None
    for number, text in decision.candidates:
        if decision.opinion_of(number) != opinion:
            opinion = decision.opinion_of(number)
            say(f"  {_title(opinion)}")
        say(f"    [{number}] {_shortened(text)}")
        _show_uses(uses.get(number, []))
    _show_uses(uses.get(None, []))


def _show_uses(uses: list["Use"]) -> None:
    for use in uses:
        pinpoint = f" at {', '.join(use.pinpoint)}" if use.pinpoint else ""
        statement = f": {_shortened(use.fragment)}" if use.fragment else ""
        say(f"        cites {use.cited}{pinpoint}{statement}")


def _summary(decision: "Decision") -> str:
    return counted(len(decision.paragraphs), "numbered paragraph")


def _title(opinion: "Opinion") -> str:
    extent = " in part" if opinion.in_part else ""
    author = f", by {opinion.author}" if opinion.author else ""
    return f"Opinion: {opinion.kind}{extent}{author}"


def _shortened(text: str) -> str:
    """A misreading shows at a paragraph's start or at its end."""
    text = " ".join(text.split())
    if len(text) <= _START_SHOWN + _END_SHOWN:
        return text
    return f"{text[:_START_SHOWN]} ... {text[-_END_SHOWN:]}"
