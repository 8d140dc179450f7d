"""What the blueprints share: the desk, the site's address, and who the browser is."""

from flask import abort, current_app, request, session

from accentor_collect.store.database import Database, Record
from accentor_collect.workflows.crowd.desk import Desk


def desk() -> Desk:
    return current_app.config["DESK"]


def database() -> Database:
    return desk().database


def address() -> str:
    return current_app.config["PUBLIC_URL"] or request.host_url.rstrip("/")


def joined() -> dict[str, int]:
    """This browser's annotator id on each link, by the link's id. The cookie is signed."""
    return session.get("annotators", {})


def sign_in(annotator: Record) -> None:
    session.permanent = True
    session["annotators"] = joined() | {str(annotator.link_id): annotator.id}


def annotator_id(link_id: int) -> int:
    if str(link_id) not in joined():
        abort(403, "Please open your invite link or your personal link to continue.")
    return joined()[str(link_id)]
