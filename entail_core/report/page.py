"""Choose a run's report, and write it."""

import base64
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from entail_core import __version__
from entail_core.errors import InputError
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.location import Location, PathLike
from entail_core.storage.output_names import CHECK, LINK, REPORT

if TYPE_CHECKING:
    from entail_core.report.exhibits import Section
    from entail_core.report.link_cards import ReadDecision

_STYLES = {
    "links": ("page", "reader", "links"),
    "cases": ("page", "reader"),
    "campaign": ("page", "campaign"),
}
_READER_SCRIPTS = "dom data address search controls list navigation paragraphs keyboard".split()
_LINK_SCRIPTS = "marks csv link_card heat_map link_filters link_panels link_views links_page".split()
_SCRIPTS = {"links": [*_READER_SCRIPTS, *_LINK_SCRIPTS], "cases": [*_READER_SCRIPTS, "cases_page"], "campaign": []}
"""Each page's files are joined into one script, in which each may use what those before it define."""


def write_report(folder: PathLike, export: PathLike | None = None) -> Location:
    """With `export`, a campaign's tables and plots are also written there as files."""
    run = OutputFolder(folder)
    with run.reopened():
        job = run.record["job"]
        if export is not None and job != "crossval":
            raise InputError(f"only a campaign has tables and plots to export, and this is from `entail {job}`")
        if job == LINK:
            from entail_core.report.links import links_view

            return run.add(REPORT, _render("links", links_view(run)))
        if job == CHECK:
            return run.add(REPORT, _stored_drafts_report(run))
        if job in ("score", "fuse"):
            from entail_core.report.cases import cases_view

            return run.add(REPORT, _render("cases", cases_view(run)))
        if job != "crossval":
            raise InputError(f"{run.location} is from `entail {job}`, which has no report")
        from entail_core.report.campaign import campaign_view

        view = campaign_view(run)
        if export is not None:
            _export(view["sections"], Location.of(export))
        return run.add(REPORT, _render("campaign", view))


def drafts_report(links: pa.Table, read_decision: "ReadDecision", notes: Sequence[str] = ()) -> bytes:
    """The page for drafts' links. `read_decision` gives a draft by its file name, and an authority by citation."""
    from entail_core.report.links import drafts_view

    return _render("links", drafts_view(links, read_decision, notes))


def _stored_drafts_report(run: OutputFolder) -> bytes:
    from entail_core.report.reader import set_aside_notes
    from entail_core.runs.check_folder import CheckFolder

    checked = CheckFolder(run.location)
    notes = [*run.record["notes"], *set_aside_notes(run)]
    return drafts_report(checked.read_links(), checked.read_texts().get, notes)


def _export(sections: Sequence["Section"], folder: Location) -> None:
    texts: dict[str, str] = {}
    for section in sections:
        for exhibit in section.exhibits:
            texts |= exhibit.files
    folder.write_new({name: text.encode() for name, text in texts.items()})


def _render(page: str, view: Mapping[str, Any]) -> bytes:
    environment = Environment(loader=PackageLoader(__package__, "assets"), autoescape=True, undefined=StrictUndefined)
    environment.filters["data_uri"] = _data_uri
    style = _joined_assets(f"styles/{name}.css" for name in _STYLES[page])
    script = '"use strict";\n' + _joined_assets(f"scripts/{name}.js" for name in _SCRIPTS[page])
    # The page may run its own script and no other, and may fetch nothing.
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{_hash(script)}'"
    html = environment.get_template(f"{page}.html").render(
        **view, style=Markup(style), script=Markup(script), policy=policy, version=__version__
    )
    return html.encode(errors="replace")


def _joined_assets(names: Iterable[str]) -> str:
    return "\n".join(files(__package__).joinpath("assets", name).read_text("utf-8") for name in names)


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data_uri(text: str, file_name: str) -> str:
    suffix = file_name.rpartition(".")[2]
    media_type = {"svg": "image/svg+xml", "csv": "text/csv"}.get(suffix, "text/plain")
    content = base64.b64encode(text.encode(errors="replace")).decode()
    return f"data:{media_type};charset=utf-8;base64,{content}"
