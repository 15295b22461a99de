"""Choose a run's report, and write it."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from entail_core import __version__
from entail_core.errors import InputError
from entail_core.report.exhibits import Section
from entail_core.runs.output_folder import OutputFolder
from entail_core.storage.location import Location, PathLike
from entail_core.storage.output_names import LINK, REPORT


def write_report(folder: PathLike, export: PathLike | None = None) -> Location:
    """With `export`, a campaign's tables and plots are also written there as files."""
    run = OutputFolder(folder)
    with run.reopened():
        job = run.record["job"]
        if export is not None and job != "crossval":
            raise InputError(f"only a campaign has tables and plots to export, and this is from `entail {job}`")
        if job == LINK:
            from entail_core.report.links import links_view

            return run.add(REPORT, _render("reader.html", links_view(run)))
        if job == "score":
            from entail_core.report.cases import cases_view

            return run.add(REPORT, _render("reader.html", cases_view(run)))
        if job != "crossval":
            raise InputError(f"{run.location} is from `entail {job}`, which has no report")
        from entail_core.report.campaign import campaign_view

        view = campaign_view(run)
        if export is not None:
            _export(view["sections"], Location.of(export))
        return run.add(REPORT, _render("campaign.html", view))


def _export(sections: Sequence[Section], folder: Location) -> None:
    texts: dict[str, str] = {}
    for section in sections:
        for exhibit in section.exhibits:
            texts |= exhibit.files
    folder.write_new({name: text.encode() for name, text in texts.items()})


def _render(template: str, view: Mapping[str, Any]) -> bytes:
    environment = Environment(loader=PackageLoader(__package__, "assets"), autoescape=True, undefined=StrictUndefined)
    environment.filters["data_uri"] = _data_uri
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    style = _read_asset("page.css")
    script = _read_asset("reader.js")
    # The page may run its own script and no other, and may fetch nothing.
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{_hash(script)}'"
    page = environment.get_template(template).render(
        **view, style=Markup(style), script=Markup(script), policy=policy, version=__version__
    )
    return page.encode(errors="replace")


def _read_asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("utf-8")


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _data_uri(text: str, file_name: str) -> str:
    suffix = file_name.rpartition(".")[2]
    media_type = {"svg": "image/svg+xml", "csv": "text/csv"}.get(suffix, "text/plain")
    content = base64.b64encode(text.encode(errors="replace")).decode()
    return f"data:{media_type};charset=utf-8;base64,{content}"
