"""From citations to the rows of `links/`, without Ray. `link` and `check` both go through here."""
