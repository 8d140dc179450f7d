"""The ways in: invite links, Prolific links and personal links."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from accentor_collect.errors import InputError
from accentor_collect.store.database import Record
from accentor_collect.workflows.crowd import joining
from annotation_ui.context import database, joined, sign_in

blueprint = Blueprint("join", __name__)
_UNKNOWN = "This link is not valid. Please check that you copied all of it."


@blueprint.get("/")
def home() -> ResponseReturnValue:
    if joined():
        return redirect(url_for("work.page", link_id=max(map(int, joined()))))
    return render_template("home.html")


@blueprint.route("/join/<token>", methods=["GET", "POST"])
def by_link(token: str) -> ResponseReturnValue:
    link = joining.link_by_token(database(), token) or abort(404, _UNKNOWN)
    if link.terms["prolific"]:
        ids = (request.args.get(name, "") for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"))
        return _enter(joining.join_from_prolific(database(), link, *ids))
    known_id = joined().get(str(link.id)) or max(joined().values(), default=None)
    known = joining.find_annotator(database(), id=known_id) if known_id else None
    returning = known if known and known.link_id == link.id else None
    if link.revoked and not returning:
        abort(410, joining.CLOSED)
    problem = None
    if request.method == "POST":
        try:
            return _enter(joining.join_by_name(database(), link, request.form["name"], known))
        except InputError as error:
            problem = str(error)
    page = render_template(
        "join.html", link=link, returning=returning, problem=problem, longest=joining.LONGEST_NAME
    )
    return page, 422 if problem else 200


@blueprint.get("/resume/<token>")
def resume(token: str) -> ResponseReturnValue:
    return _enter(joining.find_annotator(database(), token=token) or abort(404, _UNKNOWN))


def _enter(annotator: Record) -> ResponseReturnValue:
    sign_in(annotator)
    return redirect(url_for("work.page", link_id=annotator.link_id), 303)
