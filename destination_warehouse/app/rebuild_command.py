"""`gmail-warehouse rebuild`."""

from destination_warehouse.app.options import DEFAULT_DB, DbOption
from destination_warehouse.app.progress import terminal_progress
from destination_warehouse.app.stopping import stoppable


def rebuild(db: DbOption = DEFAULT_DB) -> None:
    """Model and index the stored mail again.

    It starts from the records as they arrived and makes no call to Google. Run it after an upgrade that
    reads mail better.

    \b
    Example:
      gmail-warehouse rebuild
    """
    from destination_warehouse import maintenance
    from destination_warehouse.app.warehouse_file import count_mail, existing_warehouse

    database = existing_warehouse(db)
    with stoppable(), terminal_progress() as progress:
        maintenance.rebuild(database, progress)
    print(f"Rebuilt {count_mail(database)}.")
