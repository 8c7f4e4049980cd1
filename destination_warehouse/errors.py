"""Errors that a user can act on. Their text is one line and holds no secret and no mail."""


class WarehouseError(Exception):
    """Something the user must put right: a setting, a path, a file, a query."""


class WarehouseBusy(WarehouseError):
    """Another program holds the warehouse. The same command works once it lets go."""
