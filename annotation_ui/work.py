"""An annotator's page at each stage, and the calls that the task page makes."""

from typing import Annotated, TypeVar

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field, ValidationError

from accentor_collect.workflows.crowd import joining
from accentor_collect.workflows.crowd.job import LONGEST_NOTE, Answer
from accentor_collect.workflows.crowd.terms import PROLIFIC_RETURN, TASK_STAGES, Stage
from annotation_ui.context import address, annotator_id, database, desk

blueprint = Blueprint("work", __name__, url_prefix="/work/<int:link_id>")

Number = Annotated[int, Field(ge=1, lt=2**31)]
Body = TypeVar("Body", bound=BaseModel)


class _TaskRequest(BaseModel, strict=True):
    begun: Number | None = None


class _Submission(_TaskRequest):
    id: Number
    revision: Number = 1
    choices: list[str]
    notes: list[str]


@blueprint.get("/")
def page(link_id: int) -> ResponseReturnValue:
    me = joining.find_annotator(database(), id=annotator_id(link_id)) or abort(403)
    if me.stage in TASK_STAGES:
        return render_template(
            f"{me.kind}.html",
            me=me,
            personal_link=address() + url_for("join.resume", token=me.token),
            lease_seconds=desk().lease_seconds,
            longest_note=LONGEST_NOTE,
        )
    if me.stage in (Stage.CONSENT, Stage.GUIDELINES):
        return render_template(f"{me.stage}.html", me=me)
    code = me.terms["codes"].get(me.stage)
    return render_template("end.html", me=me, code=code, return_url=PROLIFIC_RETURN)


@blueprint.post("/consent")
def consent(link_id: int) -> ResponseReturnValue:
    agreed = request.form.get("agreed") == "yes"
    joining.answer_consent(database(), annotator_id(link_id), agreed=agreed)
    return redirect(url_for(".page", link_id=link_id), 303)


@blueprint.post("/start")
def start(link_id: int) -> ResponseReturnValue:
    joining.finish_guidelines(database(), annotator_id(link_id))
    return redirect(url_for(".page", link_id=link_id), 303)


@blueprint.post("/task")
def task(link_id: int) -> ResponseReturnValue:
    return desk().current(annotator_id(link_id), begun=_read(_TaskRequest).begun)


@blueprint.post("/answer")
def answer(link_id: int) -> ResponseReturnValue:
    me, sent = annotator_id(link_id), _read(_Submission)
    return desk().submit(
        me, sent.id, sent.revision, Answer(sent.choices, sent.notes), begun=sent.begun
    )


@blueprint.post("/pause")
def pause(link_id: int) -> ResponseReturnValue:
    desk().pause(annotator_id(link_id))
    return {"show": "paused"}


def _read(model: type[Body]) -> Body:
    try:
        return model.model_validate_json(request.get_data())
    except ValidationError as error:
        first = error.errors()[0]
        abort(422, f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}")
