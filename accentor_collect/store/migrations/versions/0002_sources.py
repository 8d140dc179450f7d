"""Imported files and their raw dialogues."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "source_files",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("corpus", sa.Text(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("layout", sa.Text(), nullable=False),
        sa.Column("form", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_source_files")),
    )
    op.create_table(
        "source_origins",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("modified_ns", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_source_origins")),
    )
    op.create_table(
        "source_dialogues",
        sa.Column("dialogue_pk", sa.Integer(), nullable=False),
        sa.Column("layout", sa.Text(), nullable=False),
        sa.Column("raw", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dialogue_pk"], ["dialogues.id"], name=op.f("fk_source_dialogues_dialogue_pk")
        ),
        sa.PrimaryKeyConstraint("dialogue_pk", name=op.f("pk_source_dialogues")),
    )
    op.create_table(
        "source_members",
        sa.Column("file_id", sa.Integer(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("dialogue_pk", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dialogue_pk"], ["dialogues.id"], name=op.f("fk_source_members_dialogue_pk")
        ),
        sa.ForeignKeyConstraint(
            ["file_id"], ["source_files.id"], name=op.f("fk_source_members_file_id")
        ),
        sa.PrimaryKeyConstraint("file_id", "place", name=op.f("pk_source_members")),
    )
