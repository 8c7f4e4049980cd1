"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DB = Path("gmail.duckdb")

DbOption = Annotated[
    Path, typer.Option("--db", envvar="GMAIL_WAREHOUSE_DB", metavar="PATH", help="The warehouse file.")
]
