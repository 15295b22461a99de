"""A campaign's options from a TOML file."""

import click

_COMMAND_LINE_ONLY = ("cases", "out", "campaign", "overwrite", "llm", "dry_run")
"""`llm` is among them so that a file from someone else cannot send texts anywhere."""


def load_campaign(ctx: click.Context, parameter: click.Parameter, path: str | None) -> None:
    """The file's values become the command's defaults, so click checks them as it checks flags."""
    if path is None:
        return
    import tomllib

    from entail_core.formats.decoding import read_text
    from entail_core.storage.location import Location

    file = Location.of(path)
    try:
        content = tomllib.loads(read_text(file))
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise click.BadParameter(f"cannot read {file}: {error}") from error
    options = {option.name: option for option in ctx.command.params if option.name not in _COMMAND_LINE_ONLY}
    defaults: dict[str, str | list[str]] = {}
    for key, value in content.items():
        name = key.lower().replace("-", "_")
        if name not in options:
            raise click.BadParameter(f"{file} has the key {key!r}; the keys are {', '.join(map(str, options))}")
        items = value if isinstance(value, list) else [value]
        # The values go to click as text. Otherwise it would round `epochs = 1.5` down without a word.
        values = list(map(str, items))
        if not values:
            raise click.BadParameter(f"{key} in {file} takes at least one value")
        if len(values) > 1 and not options[name].multiple:
            raise click.BadParameter(f"{key} in {file} takes one value")
        defaults[name] = values if options[name].multiple else values[0]
    ctx.default_map = defaults
