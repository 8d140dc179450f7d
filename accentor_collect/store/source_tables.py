"""The tables that remember imported files, so that an export can mirror them."""

from sqlalchemy import BigInteger, Column, ForeignKey, Integer, Table, Text

from accentor_collect.store.tables import AnyText, metadata

source_files = Table(
    "source_files",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("corpus", AnyText, nullable=False),
    Column("split", AnyText, nullable=False),  # "" when there is none, or more than one
    Column("name", AnyText, nullable=False),  # its path inside an export
    Column("origin", AnyText, nullable=False),  # the file or zip on disk
    Column("layout", Text, nullable=False),
    Column("form", AnyText, nullable=False),  # JSON: what writing needs, such as a table's header
    Column("content", AnyText),  # of a companion, such as schema.json; null if it holds dialogues
)

source_dialogues = Table(
    "source_dialogues",
    metadata,
    Column("dialogue_pk", ForeignKey("dialogues.id"), primary_key=True),
    Column("layout", Text, nullable=False),
    Column("raw", Text, nullable=False),  # JSON, less any labels; JSONB would reorder its keys
)

source_members = Table(
    "source_members",
    metadata,
    Column("file_id", ForeignKey("source_files.id"), primary_key=True),
    Column("place", Integer, primary_key=True),
    Column("dialogue_pk", ForeignKey("dialogues.id"), nullable=False),
)

source_origins = Table(
    "source_origins",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("path", AnyText, nullable=False),
    Column("size", BigInteger, nullable=False),  # with the time, identifies an input that moved
    Column("modified_ns", BigInteger, nullable=False),
)
