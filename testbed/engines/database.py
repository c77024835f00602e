"""Ask in-memory SQLite whether a text changes what a vulnerable query does."""

import re
import sqlite3
from contextlib import closing

# Each vulnerable condition, with a pattern for the ordinary value that an injection opens with.
_CONDITIONS = {
    "id = {}": r"-?[\d.]+|(?=\(|null\b)",
    "id = '{}'": "[^']*(?=')",
    'id = "{}"': '[^"]*(?=")',
    "`{}` = 'absent'": "[^`]*(?=`)",
}
_MAX_PARENTHESES, _MAX_REPAIRS, _MAX_STEPS, _MAX_BYTES = 2, 20, 10_000, 100_000
_DENIED = {sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_PRAGMA, sqlite3.SQLITE_CREATE_VTABLE}
_MISSING = re.compile(r"no such (table|column): (\w+)$")


def injects(text):
    """Whether pasting `text` into a query gives other rows, or other data, than binding it does."""
    return any(
        _differs(text, "(" * depth + condition.format(text) + ")" * depth, known[0])
        for condition, opening in _CONDITIONS.items()
        if (known := re.match(opening, text, re.I))
        for depth in range(_MAX_PARENTHESES + 1)
    )


def _differs(text, condition, known):
    """Compare both queries. An attacker knows the schema, so it grows to fit the text."""
    names, width = {"table": {"items"}, "column": {"id"}}, 1
    for _ in range(_MAX_REPAIRS):
        select = f"SELECT {', '.join(['id'] * width)} FROM items WHERE "
        with closing(_open_database(names["table"], names["column"], known)) as database:
            bound = database.execute(select + "id = ?", [text]).fetchall()
            before = _state(database)
            try:
                pasted = _execute(database, select + condition)
            except sqlite3.Error as error:
                if missing := _MISSING.match(str(error)):
                    names[missing[1]].add(missing[2].lower())
                elif "same number of result columns" in str(error):
                    width += 1
                else:
                    return False
            else:
                return pasted != bound or _state(database) != before
    return False


def _open_database(tables, columns, known):
    """Each table has a row for `known`, so that `7 and 1=1` finds one, and a private row."""
    database = sqlite3.connect(":memory:", isolation_level=None)
    definitions = ", ".join(f"[{column}] NUMERIC" for column in sorted(columns))
    for table in sorted(name for name in tables if not name.startswith("sqlite_")):
        database.execute(f"CREATE TABLE [{table}] ({definitions})")
        rows = [[value] * len(columns) for value in (known, "private")]
        database.executemany(f"INSERT INTO [{table}] VALUES ({','.join('?' * len(columns))})", rows)
    database.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_DENY if action in _DENIED else sqlite3.SQLITE_OK
    )
    database.set_progress_handler(lambda: True, _MAX_STEPS)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_BYTES)
    return database


def _execute(database, script):
    """Return the rows of every statement, as a driver that allows several would."""
    rows, statement = [], ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            rows += database.execute(statement).fetchall()
            statement = ""
    return rows + database.execute(statement).fetchall()


def _state(database):
    return database.total_changes, database.execute("SELECT sql FROM sqlite_master").fetchall()
