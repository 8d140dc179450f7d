"""The dashboard, behind the admin key."""

import hashlib
import secrets

from flask import (
    Blueprint,
    Response,
    abort,
    redirect,
    render_template,
    request,
    send_file,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue

from accentor_collect.workflows.crowd import (
    adjudication,
    browsing,
    dashboard,
    downloads,
    payments,
    setup,
)
from annotation_ui.context import address, database

blueprint = Blueprint("admin", __name__, url_prefix="/admin")
_ID = "int(max=2147483647)"


def _digest(key: str) -> str:
    """What the cookie holds, so that it ends with the key and never shows it."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def _is_admin(digest: str) -> bool:
    return secrets.compare_digest(digest, _digest(setup.key(database(), "admin")))


@blueprint.before_request
def require_admin() -> ResponseReturnValue | None:
    if request.endpoint == "admin.login" or _is_admin(session.get("admin", "")):
        return None
    return redirect(url_for(".login"), 303)


@blueprint.route("/login", methods=["GET", "POST"])
@blueprint.get("/<string(length=32):key>")
def login(key: str | None = None) -> ResponseReturnValue:
    key = key or request.form.get("key", "").strip().rpartition("/")[2]
    if key and _is_admin(_digest(key)):
        session["admin"] = _digest(key)
        return redirect(url_for(".overview"), 303)
    return render_template("admin/login.html", refused=bool(key)), 403 if key else 200


@blueprint.post("/logout")
def logout() -> ResponseReturnValue:
    session.pop("admin")
    return redirect(url_for(".login"), 303)


@blueprint.get("/")
def overview() -> ResponseReturnValue:
    return render_template("admin/overview.html", **dashboard.overview(database()))


@blueprint.get("/annotators")
def annotators() -> ResponseReturnValue:
    everyone = dashboard.annotators(database())
    return render_template("admin/annotators.html", everyone=everyone, address=address())


@blueprint.post(f"/annotators/<{_ID}:annotator_id>")
def block(annotator_id: int) -> ResponseReturnValue:
    adjudication.set_blocked(database(), annotator_id, blocked=request.form["action"] == "stop")
    return redirect(url_for(".annotators", _anchor=f"annotator-{annotator_id}"), 303)


@blueprint.get("/links")
def links() -> ResponseReturnValue:
    site = setup.site(database())._replace(address=address())
    return render_template("admin/links.html", site=site, use=dashboard.link_use(database()))


@blueprint.post("/links/revoke")
def revoke() -> ResponseReturnValue:
    setup.revoke_link(database(), request.form["name"])
    return redirect(url_for(".links"), 303)


@blueprint.get('/links/<any("approve.txt", "bonus.csv"):file>')
def payment_list(file: str) -> ResponseReturnValue:
    text = payments.payments(database(), request.args["name"]).files()[file]
    headers = {"Content-Disposition": f"attachment; filename={file}"}
    return Response(text, mimetype="text/plain", headers=headers)


def _after() -> int:
    return min(abs(request.args.get("after", 0, type=int)), 2**31 - 1)


@blueprint.get("/dialogues")
def dialogues() -> ResponseReturnValue:
    words = request.args.get("q", "").strip()
    found = browsing.search(database(), words, _after())
    more = len(found) == browsing.PAGE_SIZE
    return render_template("admin/dialogues.html", found=found, words=words, more=more)


@blueprint.get(f"/dialogues/<{_ID}:pk>")
def dialogue(pk: int) -> ResponseReturnValue:
    found = browsing.dialogue(database(), pk) or abort(404, "There is no such dialogue.")
    return render_template("admin/dialogue.html", pk=pk, **found)


@blueprint.get("/<any(ties, disputes):view>")
def disputes(view: str) -> ResponseReturnValue:
    found = browsing.disputes(database(), _after(), ties=view == "ties")
    more = len(found) == browsing.PAGE_SIZE
    return render_template("admin/disputes.html", found=found, view=view, more=more)


@blueprint.post(f"/candidates/<{_ID}:candidate_id>")
def decide(candidate_id: int) -> ResponseReturnValue:
    justification, gold = request.form["justification"] or None, "gold" in request.form
    pk = adjudication.decide(database(), candidate_id, justification, gold=gold)
    if (view := request.args.get("view")) in ("ties", "disputes"):
        return redirect(url_for(".disputes", view=view, after=_after() or None), 303)
    return redirect(url_for(".dialogue", pk=pk, _anchor=f"candidate-{candidate_id}"), 303)


@blueprint.get("/compare")
def comparisons() -> ResponseReturnValue:
    from accentor_collect.workflows.compare import results  # SciPy, which the rest does not need

    return render_template("admin/compare.html", reports=results.of_all_studies(database()))


@blueprint.post("/export")
def export() -> ResponseReturnValue:
    file, name = downloads.dataset(database(), request.form["format"])
    return send_file(file, as_attachment=True, download_name=name)
