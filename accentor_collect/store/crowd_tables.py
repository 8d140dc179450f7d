"""The tables of a crowd: who joined, what they were asked, and what they answered.

Times are seconds since 1970.
"""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from accentor_collect.store.tables import AnyText, metadata


def _counter(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, server_default="0")


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# A pool of tasks: the one labelling job, or an ACUTE-Eval study.
studies = Table(
    "studies",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", AnyText, nullable=False, unique=True),
    Column("kind", Text, nullable=False),  # label or compare
    Column("options", JSON, nullable=False),
)

links = Table(
    "links",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", AnyText, nullable=False, unique=True),
    Column("token", AnyText, nullable=False, unique=True),
    Column("study_id", ForeignKey("studies.id"), nullable=False),
    Column("terms", JSON, nullable=False),  # never changed, so they record what was consented to
    _flag("revoked"),
)

annotators = Table(
    "annotators",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("link_id", ForeignKey("links.id"), nullable=False),
    Column("name", AnyText, nullable=False),  # as given, or a Prolific id
    Column("person", Text, nullable=False),  # the same for one person across links
    Column("token", AnyText, nullable=False, unique=True),  # of their personal link
    Column("prolific_study", Text),
    Column("prolific_session", Text),
    Column("stage", Text, nullable=False),
    Column("joined_at", Double, nullable=False),
    Column("consented_at", Double),
    Column("assignment_id", Integer),  # the one on their screen
    _counter("tries"),  # at the qualification
    _counter("done"),  # paid tasks, gold included
    _counter("answered"),  # candidates or questions in those tasks
    _counter("gold_right"),
    _counter("gold_wrong"),
    _flag("blocked"),  # their answers are kept but not counted
    _flag("pardoned"),  # gold no longer stops them
    UniqueConstraint("link_id", "name"),
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study_id", ForeignKey("studies.id"), nullable=False),
    Column("kind", Text, nullable=False),  # work, gold, practice or qualification
    Column("priority", Integer, nullable=False),  # lowest first
    Column("subject", AnyText, nullable=False),  # nobody sees a subject twice
    Column("other_subject", AnyText),  # where a pair shows two different dialogues
    Column("dialogue_pk", ForeignKey("dialogues.id"), index=True),
    Column("author_id", ForeignKey("annotators.id")),  # of suggested wordings
    _counter("opinions"),  # that it should get
    _flag("adaptive"),  # and more while in doubt
    _flag("shown"),
    Column("content", JSON),  # what it shows, unless that is a dialogue's items
    Index(None, "study_id", "kind"),
)

# The candidates of labelling tasks, with their counted votes.
items = Table(
    "items",
    metadata,
    Column("candidate_id", ForeignKey("candidates.id"), primary_key=True),
    Column("task_id", ForeignKey("tasks.id", ondelete="CASCADE"), nullable=False, index=True),
    _counter("good"),
    _counter("bad"),
    _counter("wanted"),  # further opinions
    _counter("first_good"),  # without the votes that doubt called for, which would bias agreement
    _counter("first_bad"),
)

# An opinion that a task still needs. The answer that fills a seat removes it.
seats = Table(
    "seats",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("task_id", ForeignKey("tasks.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("study_id", Integer, nullable=False),  # these two repeat the task's, for the index
    Column("priority", Integer, nullable=False),
    Column("holder_id", ForeignKey("annotators.id")),
    Column("free_at", Double, nullable=False, server_default="0"),  # when the lease ends
    Index(None, "study_id", "priority", "id"),
)

seen = Table(
    "seen",
    metadata,
    Column("person", Text, primary_key=True),
    Column("study_id", ForeignKey("studies.id"), primary_key=True),
    Column("subject", AnyText, primary_key=True),
)

# A task as it was handed to one annotator.
assignments = Table(
    "assignments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("task_id", ForeignKey("tasks.id"), nullable=False, index=True),
    Column("annotator_id", ForeignKey("annotators.id"), nullable=False, index=True),
    Column("layout", JSON, nullable=False),  # the candidates shown, or the systems' sides
    Column("state", Text, nullable=False),  # open, lapsed, done, or late: done without a seat
    Column("started_at", Double, nullable=False),
    Column("submitted_at", Double),
    _counter("revision"),  # of the answer in force
    _counter("answered"),
    _counter("positive"),  # good labels, or votes for the left side
    _counter("correct"),  # where the right answers are known
    _counter("compared"),  # answers on candidates that others judged too
    Column("harsher", Double, nullable=False, server_default="0"),  # bad labels beyond theirs
)

# Append-only: a correction is a new revision.
answers = Table(
    "answers",
    metadata,
    Column("assignment_id", ForeignKey("assignments.id"), primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("choices", JSON, nullable=False),  # a justification or a side, in the layout's order
    Column("notes", JSON, nullable=False),  # suggested wordings, or the reason for a vote
    Column("created_at", Double, nullable=False),
)

decisions = Table(
    "decisions",
    metadata,
    Column("candidate_id", ForeignKey("candidates.id"), primary_key=True),
    Column("replaced", JSON),  # the imported label that the admin overruled
    _flag("gold"),
)
