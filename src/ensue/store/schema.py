"""A table is declared once, as the Struct of its rows."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, get_args

import msgspec
from sqlalchemy import BigInteger, Boolean, Column, Index, MetaData, PrimaryKeyConstraint, Table, Text, text
from sqlalchemy.types import TypeEngine

metadata = MetaData()
VERSION_TABLE = "ensue_version"

# Byte order on both databases: paging and the ranges of strand ids rely on it.
TEXT = Text().with_variant(Text(collation="C"), "postgresql")
_COLUMN_TYPES: dict[type, TypeEngine[Any]] = {int: BigInteger(), str: TEXT, bool: Boolean()}


class Row(msgspec.Struct, gc=False):
    """Instants are milliseconds since the epoch. JSON is stored as text, which keeps long numbers exact."""

    table: ClassVar[Table]
    primary_key: ClassVar[tuple[str, ...]]


R = TypeVar("R", bound=Row)


def index(name: str, columns: str, where: str | None = None, *, unique: bool = False) -> Index:
    condition = text(where) if where else None
    return Index(name, *columns.split(), unique=unique, sqlite_where=condition, postgresql_where=condition)


def stored_as(name: str, key: str, *indexes: Index, wide: bool = False) -> Callable[[type[R]], type[R]]:
    """Give a row type its table. SQLite keeps rows inside the key's tree, unless they are `wide`: that slows seeks."""

    def declare(row_type: type[R]) -> type[R]:
        columns = []
        for field in msgspec.structs.fields(row_type):
            kind, *optional = get_args(field.type) or (field.type,)
            columns.append(Column(field.name, _COLUMN_TYPES[kind], nullable=bool(optional), autoincrement=False))
        row_type.primary_key = tuple(key.split())
        constraint = PrimaryKeyConstraint(*row_type.primary_key)
        row_type.table = Table(name, metadata, *columns, constraint, *indexes, sqlite_with_rowid=wide)
        return row_type

    return declare
