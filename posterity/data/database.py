"""Reading a database's table through SQLAlchemy. No message repeats any part of the URL."""

import re
from pathlib import Path

import pyarrow as pa

from posterity.data.frames import from_values, table_of
from posterity.data.raw import Raw, TransientSourceError, Wanted, assemble
from posterity.errors import InputError, PosterityError, suggestion
from posterity.extras import needs_extra

with needs_extra("postgres", "Reading from a database"):
    import sqlalchemy as sa

_CONNECT_SECONDS = "15"
# What a driver says of a mistake that no retry would mend, and what we say instead.
_LASTING = {
    "password|authentication|access denied|role .* does not exist|pg_hba": (
        "The database refused the user name or the password."
    ),
    "database .* does not exist|unknown database": "The server has no such database.",
    "permission denied": "The database user may not read this table.",
    "no such (table|column|function)": "The view refers to something that does not exist.",
    "not a database|malformed": "This is not a database, or it is damaged.",
    "invalid connection option": "The URL has an option that the database does not know.",
}


def read_database(url: str, table: str | None, base: Path, wanted: Wanted) -> Raw:
    """Read the wanted columns of a table or view, in the order of its primary key."""
    if table is None:
        raise InputError("A database needs `table` in [data]: the table or view to read.")
    try:
        with _engine(url, base).connect() as connection:
            return _read_table(connection, table, wanted)
    except sa.exc.DBAPIError as error:
        raise _explained(error) from None


def _engine(text: str, base: Path) -> sa.Engine:
    try:
        with needs_extra("postgres", "Reading from PostgreSQL"):
            return sa.create_engine(_completed(sa.make_url(text), base), poolclass=sa.NullPool)
    except InputError:
        raise
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(
            "This is neither an s3:// URL nor that of a known database, such as "
            "postgresql://user@host/database."
        ) from None


def _completed(url: sa.URL, base: Path) -> sa.URL:
    if url.drivername in ("postgres", "postgresql"):
        query = {"connect_timeout": _CONNECT_SECONDS, **url.query}
        return url.set(drivername="postgresql+psycopg", query=query)
    if url.get_backend_name() != "sqlite":
        return url
    path = (base / (url.database or "")).absolute()
    if not path.is_file():
        raise InputError("There is no such database file.")
    return url.set(database=path.as_uri(), query={**url.query, "mode": "ro", "uri": "true"})


def _read_table(connection: sa.Connection, qualified: str, wanted: Wanted) -> Raw:
    prefix, _, name = qualified.rpartition(".")
    schema = prefix or None
    inspector = sa.inspect(connection)
    if not inspector.has_table(name, schema):
        known = schema is None or inspector.has_schema(schema)
        tables = (
            inspector.get_table_names(schema) + inspector.get_view_names(schema) if known else []
        )
        raise InputError(f"There is no table `{qualified}`. {suggestion(name, tables)}")
    names = [column["name"] for column in inspector.get_columns(name, schema)]
    keys = inspector.get_pk_constraint(name, schema)["constrained_columns"]
    table = sa.table(name, *map(sa.column, names), schema=schema)

    def read(positions: list[int]) -> pa.Table:
        select = sa.select(*(table.c[names[i]] for i in positions))
        rows = connection.execute(select.order_by(*(table.c[key] for key in keys))).all()
        return table_of([from_values([row[k] for row in rows]) for k in range(len(positions))])

    return assemble(names, wanted, read)


def _explained(error: sa.exc.DBAPIError) -> PosterityError:
    for symptom, cause in _LASTING.items():
        if re.search(symptom, str(error.orig), re.IGNORECASE):
            return InputError(cause)
    if isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError):
        return TransientSourceError(
            "The database did not answer. Check that it is running, and its host and port."
        )
    return PosterityError(f"The database could not read the table ({type(error.orig).__name__}).")
