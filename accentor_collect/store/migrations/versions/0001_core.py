"""Dialogues, runs, candidates and labels."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "replies",
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("reply", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("request", name=op.f("pk_replies")),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("command", sa.Text(), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("revisions", sa.Text(), nullable=False),
        sa.Column("finished", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
    )
    op.create_table(
        "dialogues",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("corpus", sa.Text(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("dialogue_id", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=True),
        sa.Column("ranker", sa.Text(), nullable=True),
        sa.Column("selection_changed", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("turns", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_dialogues_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_dialogues")),
        sa.UniqueConstraint(
            "corpus", "split", "dialogue_id", name=op.f("uq_dialogues_corpus_split_dialogue_id")
        ),
    )
    op.create_index(
        op.f("ix_dialogues_selection_changed"), "dialogues", ["selection_changed"], unique=False
    )
    op.create_table(
        "candidates",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("dialogue_pk", sa.Integer(), nullable=False),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("position", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("generator", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=True),
        sa.Column("revision", sa.Text(), nullable=True),
        sa.Column("seed", sa.Integer(), nullable=True),
        sa.Column("rejected_by", sa.Text(), nullable=True),
        sa.Column("p_good", sa.Float(), nullable=True),
        sa.Column("signals", sa.Text(), nullable=True),
        sa.Column("score", sa.Float(), nullable=True),
        sa.Column("rank", sa.Integer(), nullable=True),
        sa.Column("passed_over", sa.Text(), nullable=True),
        sa.Column("explored", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.CheckConstraint("position IN ('beginning', 'end')", name=op.f("ck_candidates_position")),
        sa.ForeignKeyConstraint(
            ["dialogue_pk"], ["dialogues.id"], name=op.f("fk_candidates_dialogue_pk")
        ),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_candidates_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_candidates")),
    )
    op.create_index(op.f("ix_candidates_dialogue_pk"), "candidates", ["dialogue_pk"], unique=False)
    op.create_index(
        "ix_candidates_selected",
        "candidates",
        ["dialogue_pk", "rank"],
        unique=False,
        sqlite_where=sa.text("rank IS NOT NULL"),
        postgresql_where=sa.text("rank IS NOT NULL"),
    )
    op.create_table(
        "labels",
        sa.Column("candidate_id", sa.Integer(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("justification", sa.Text(), nullable=False),
        sa.Column("labelled_by", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Float(), nullable=True),
        sa.CheckConstraint("label IN ('good', 'bad')", name=op.f("ck_labels_label")),
        sa.CheckConstraint("labelled_by IN ('human', 'model')", name=op.f("ck_labels_labelled_by")),
        sa.ForeignKeyConstraint(
            ["candidate_id"], ["candidates.id"], name=op.f("fk_labels_candidate_id")
        ),
        sa.PrimaryKeyConstraint("candidate_id", name=op.f("pk_labels")),
    )
