"""Who may use the dashboard, and what its pages may reach."""

import re
import secrets
from datetime import timedelta
from hmac import compare_digest
from http import HTTPStatus
from urllib.parse import urlencode

from dash import Dash
from flask import Flask, Response, abort, g, redirect, request, session
from werkzeug.wrappers import Response as AnyResponse

from portdep._core.errors import InputError

LOOPBACK = ("127.0.0.1", "localhost")
MAX_UPLOAD_BYTES = 100 * 2**20
MAX_REQUEST_BYTES = MAX_UPLOAD_BYTES + 2**22
MAX_FILES = 10_000  # In one upload: a file for each asset.

_COOKIE = "portdep-browser"
_IDENTITY = re.compile("[0-9a-f]{32}")
_COOKIE_LIFE = timedelta(days=400)  # The most that browsers allow. Each visit renews it.
# Only the page's own script can set a header, so no form on another site can post an action.
_OWN_HEADER = "X-Portdep"


def visitor() -> str:
    """The secret that stands for this request's browser. Its cookie outlasts the server."""
    if "visitor" not in g:
        brought = request.cookies.get(_COOKIE, "")
        g.visitor = brought if _IDENTITY.fullmatch(brought) else secrets.token_hex(16)
    return str(g.visitor)


def protect(app: Dash, token: str | None) -> None:
    """Without a token, answer only requests addressed to this machine, against DNS rebinding."""
    if token is not None and len(token) < 16:
        raise InputError("The token must have at least 16 characters.")
    server: Flask = app.server
    server.secret_key = secrets.token_bytes(32)
    server.config.update(
        TRUSTED_HOSTS=None if token else list(LOOPBACK),
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        MAX_FORM_PARTS=MAX_FILES + 10,
        # Cookies ignore ports, and two dashboards may run.
        SESSION_COOKIE_NAME=f"portdep-{secrets.token_hex(4)}",
        SESSION_COOKIE_SAMESITE="Lax",
    )

    @server.before_request
    def admit() -> AnyResponse | None:
        if token and compare_digest(request.args.get("token", "").encode(), token.encode()):
            session["admitted"] = True
            return redirect(
                "/?"
                + urlencode(
                    {name: value for name, value in request.args.items() if name != "token"}
                )
            )
        if token and not session.get("admitted"):
            return Response(
                "Open the link that portdep printed. It needs the token.",
                403,
                mimetype="text/plain",
            )
        if request.path.startswith("/act/") and _OWN_HEADER not in request.headers:
            abort(403)
        return None

    @server.after_request
    def confine(response: Response) -> Response:
        if request.path == "/" and response.status_code < HTTPStatus.BAD_REQUEST:
            response.set_cookie(_COOKIE, visitor(), _COOKIE_LIFE, httponly=True, samesite="Lax")
        scripts = " ".join(app.csp_hashes())
        response.headers["Content-Security-Policy"] = (
            f"default-src 'self'; script-src 'self' {scripts}; style-src 'self' 'unsafe-inline'; "
            "img-src 'self' data: blob:; font-src 'self' data:; frame-ancestors 'none'"
        )
        response.headers.update(
            {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}
        )
        return response
