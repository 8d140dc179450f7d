"""A labelling job with a clock that the test moves, and ways to take part in it."""

import random
import re
from functools import cached_property

from annotation_crowd import fill
from sqlalchemy import func, select

from accentor_collect.resources import bundled
from accentor_collect.store.tables import candidates, labels
from accentor_collect.workflows.crowd import checks, joining, setup
from accentor_collect.workflows.crowd.desk import Desk
from accentor_collect.workflows.crowd.job import Answer
from accentor_collect.workflows.crowd.terms import Terms
from accentor_collect.workflows.importing import import_paths
from annotation_ui.app import create_app

GOOD, BAD = "social", "misleading"
LEASE = 600
IS_GOOD = {
    text: label == "good"
    for check in checks.starter_set()["checks"]
    for _, _, label, text, *_ in check["candidates"]
}


def careful(screen):
    """The right answer to each check, and good for all else."""
    return [GOOD if IS_GOOD.get(c["text"], True) else BAD for c in screen["candidates"]]


def contrary(screen):
    return [BAD if choice == GOOD else GOOD for choice in careful(screen)]


class Job:
    def __init__(self, database, dialogues=0):
        self.database, self.later = database, 0
        fill(database, dialogues)
        self.desk = Desk(database, LEASE, chance=random.Random(0))
        wall_clock = self.desk.clock
        self.desk.clock = lambda: wall_clock() + self.later
        (self.team,) = setup.prepare(database).links

    @classmethod
    def of_sample(cls, database):
        import_paths(database, [bundled("sample_data")])
        return cls(database)

    @cached_property
    def app(self):
        return create_app(self.desk)

    def ask(self, opinions=None, adaptive=False):
        setup.prepare(self.database, opinions=opinions, adaptive=adaptive)

    def link(self, name="other", study=setup.LABELLING, **terms):
        return setup.create_link(self.database, name, Terms(**terms), study)

    def prolific_link(self, **terms):
        usual = {"consent": "Agree?", "screening": True, "quota": 2, "pay": "0.25"}
        return self.link("paid", prolific=True, **usual | terms)

    def join(self, name, link=None):
        """A new annotator's id, past the guidelines."""
        link = link or self.team
        if link.terms["prolific"]:
            me = joining.join_from_prolific(self.database, link, name, "study", "session").id
        else:
            me = joining.join_by_name(self.database, link, name).id
        joining.answer_consent(self.database, me, agreed=True)
        joining.finish_guidelines(self.database, me)
        return me

    def annotator(self, me):
        return joining.find_annotator(self.database, id=me)

    def answer(self, me, choices=GOOD, *, screen=None, revision=1, notes=None):
        """Answer a task with one justification, a list, or a function of the screen."""
        screen = screen or self.desk.current(me)
        size = len(screen["candidates"])
        given = choices(screen) if callable(choices) else choices
        answer = Answer([given] * size if isinstance(given, str) else given, notes or [""] * size)
        return self.desk.submit(me, screen["id"], revision, answer)

    def answer_all(self, me, choices=GOOD):
        """Work until no task comes, and return the screens that were answered."""
        done, screen = [], self.desk.current(me)
        while screen["show"] == "task":
            done.append(screen)
            screen = self.answer(me, choices, screen=screen)
        return done

    def rows(self, query):
        with self.database.read() as connection:
            return connection.execute(query).all()

    def run(self, statement):
        with self.database.write() as connection:
            connection.execute(statement)

    def count(self, table, **equal):
        return self.rows(select(func.count()).select_from(table).filter_by(**equal))[0][0]

    def labels(self):
        """Each final justification, by its candidate's text."""
        return dict(self.rows(select(candidates.c.text, labels.c.justification).join(labels)))

    def visitor(self):
        return Visitor(self.app.test_client())

    def admin(self):
        visitor = self.visitor()
        visitor.get(f"/admin/{setup.key(self.database, 'admin')}")
        return visitor


def texts(screen):
    return [candidate["text"] for candidate in screen["candidates"]]


class Visitor:
    """A test client that follows redirects and sends the CSRF token of the last page."""

    def __init__(self, client):
        self.client, self.token, self.path = client, "", "/"

    def get(self, path):
        return self._note(self.client.get(path, follow_redirects=True))

    def post(self, path, **form):
        form = {"csrf_token": self.token, **form}
        return self._note(self.client.post(path, data=form, follow_redirects=True))

    def call(self, name, **body):
        return self.client.post(self.path + name, json=body, headers={"X-CSRFToken": self.token})

    def join(self, link, name):
        self.get(f"/join/{link.token}")
        self.post(f"/join/{link.token}", name=name)
        self.post(self.path + "start")
        return self

    def answer(self, screen, choices):
        return self.call("answer", id=screen["id"], choices=choices, notes=[""] * len(choices))

    def _note(self, response):
        if response.mimetype == "text/html":
            found = re.search(r'(?:"csrf_token" value|data-csrf)="(.+?)"', response.text)
            self.token, self.path = found[1] if found else self.token, response.request.path
        return response
