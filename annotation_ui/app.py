"""The app factory."""

import hashlib
from datetime import timedelta

from flask import Flask, Response, current_app, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf import CSRFProtect
from werkzeug.exceptions import HTTPException

from accentor_collect.errors import AccentorError, InputError
from accentor_collect.workflows.crowd import setup
from accentor_collect.workflows.crowd.desk import Desk, NotYourTask
from annotation_ui import admin, join, rendering, work

LARGEST_REQUEST = 256 * 1024
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(desk: Desk, public_url: str | None = None) -> Flask:
    """The app keeps no state of its own, so any number of processes can serve one database."""
    secret = setup.key(desk.database, "secret")
    app = Flask(__name__)
    app.config.update(
        DESK=desk,
        PUBLIC_URL=public_url,
        SECRET_KEY=secret,
        MAX_CONTENT_LENGTH=LARGEST_REQUEST,
        # Browsers share cookies between ports, so each database has a name of its own.
        SESSION_COOKIE_NAME=f"accentor-{hashlib.sha256(secret.encode()).hexdigest()[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=(public_url or "").startswith("https:"),
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=90),
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_SSL_STRICT=False,  # it compares Referer with a Host that a proxy may rewrite
    )
    rendering.configure(app.jinja_env)
    CSRFProtect(app)
    for module in (join, work, admin):
        app.register_blueprint(module.blueprint)
    app.after_request(_add_headers)
    app.register_error_handler(HTTPException, _show_error)
    app.register_error_handler(AccentorError, _show_error)
    return app


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _show_error(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description
    elif isinstance(error, InputError):
        status, message = (404 if isinstance(error, NotYourTask) else 422), str(error)
    else:
        current_app.logger.error("%s", error)
        status, message = 503, "The server cannot use its database just now. Please try again."
    if request.is_json:
        return {"error": message}, status
    return render_template("error.html", message=message), status
