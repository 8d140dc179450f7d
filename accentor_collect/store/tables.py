"""The tables that every step shares: dialogues, runs, candidates and final labels."""

import json
import re

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
    text,
)

_ESCAPED = "\ufdd0"  # a Unicode noncharacter
_UNSTORABLE = re.compile("[\x00\ud800-\udfff\ufdd0]")


class AnyText(TypeDecorator[str]):
    """Text that may hold NUL or lone surrogates, which databases refuse. It returns unchanged."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return _ESCAPED + json.dumps(value) if value and _UNSTORABLE.search(value) else value

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return json.loads(value[1:]) if value and value[0] == _ESCAPED else value


metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("command", Text, nullable=False),  # generate or rank
    Column("recipe", AnyText, nullable=False),  # JSON
    Column("seed", Integer, nullable=False),
    Column("revisions", AnyText, nullable=False),  # JSON: model name to revision
    Column("finished", Boolean, nullable=False, server_default=false()),
)

dialogues = Table(
    "dialogues",
    metadata,
    Column("id", Integer, primary_key=True),  # in order of import
    Column("corpus", AnyText, nullable=False),
    Column("split", AnyText, nullable=False),  # "" when there is none
    Column("dialogue_id", AnyText, nullable=False),
    Column("run_id", ForeignKey("runs.id")),  # the mark that generation is done
    Column("ranker", Text),  # the revision that gave its candidates their p_good
    Column("selection_changed", Boolean, nullable=False, server_default=false(), index=True),
    Column("turns", AnyText, nullable=False),  # JSON: a list of domain.Turn
    UniqueConstraint("corpus", "split", "dialogue_id"),
)

candidates = Table(
    "candidates",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("dialogue_pk", ForeignKey("dialogues.id"), nullable=False, index=True),
    Column("turn", Integer, nullable=False),
    Column("position", Text, nullable=False),
    Column("text", AnyText, nullable=False),
    Column("generator", AnyText, nullable=False),  # a recipe's name for it, imported or human
    Column("run_id", ForeignKey("runs.id")),  # null unless generated
    Column("revision", Text),
    Column("seed", Integer),
    Column("rejected_by", Text),
    Column("p_good", Float),
    Column("signals", Text),  # JSON: signal name to value
    Column("score", Float),
    Column("rank", Integer),  # null unless selected
    Column("passed_over", Text),
    Column("explored", Boolean, nullable=False, server_default=false()),
    CheckConstraint("position IN ('beginning', 'end')", name="position"),
    Index(
        "ix_candidates_selected",
        "dialogue_pk",
        "rank",
        sqlite_where=text("rank IS NOT NULL"),
        postgresql_where=text("rank IS NOT NULL"),
    ),
)

labels = Table(
    "labels",
    metadata,
    Column("candidate_id", ForeignKey("candidates.id"), primary_key=True),
    Column("label", Text, nullable=False),
    Column("justification", Text, nullable=False),
    Column("labelled_by", Text, nullable=False),
    Column("origin", Text, nullable=False),  # imported, crowd or adjudicated
    Column("confidence", Float),  # that the label is right, where known
    CheckConstraint("label IN ('good', 'bad')", name="label"),
    CheckConstraint("labelled_by IN ('human', 'model')", name="labelled_by"),
)

replies = Table(
    "replies",
    metadata,
    Column("request", Text, primary_key=True),  # a digest of a paid request to an endpoint
    Column("reply", AnyText, nullable=False),  # JSON
)
