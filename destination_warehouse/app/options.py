"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DB = Path("gmail.duckdb")

DbOption = Annotated[
    Path, typer.Option("--db", envvar="GMAIL_WAREHOUSE_DB", metavar="PATH", help="The warehouse file.")
]
# For the commands where a destination config may name the file instead.
OptionalDbOption = Annotated[
    Path | None,
    typer.Option(
        "--db",
        envvar="GMAIL_WAREHOUSE_DB",
        metavar="PATH",
        help=f"The warehouse file.  [default: {DEFAULT_DB}]",
    ),
]
SourceConfigOption = Annotated[
    Path | None,
    typer.Option(metavar="SOURCE.json", help="A source config.  [default: all that the warehouse remembers]"),
]
DestinationConfigOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The warehouse's settings, as JSON. They are remembered.")
]
NoEmbedOption = Annotated[
    bool, typer.Option("--no-embed", help="Leave embedding to a later run. Keyword search needs none.")
]
