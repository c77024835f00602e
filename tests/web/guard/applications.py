"""One small application in each framework. `/echo` gives a body back, and `/q` what the framework
makes of the parameter `q`. `/values` lists every text that the framework finds in a request."""

import asyncio
import base64
import json
from contextlib import asynccontextmanager, suppress

from bartizan import asgi, wsgi


def _as_list(content_type, body, credentials, *groups):
    """As JSON. An application may parse any body as JSON, and takes a text body as it is."""
    found = [text for group in groups for text in group]
    with suppress(ValueError):
        found.append(json.loads(body()))
    if content_type.startswith("text/"):
        found.append(body().decode("utf-8", "replace"))
    with suppress(ValueError):
        found.append(base64.b64decode(credentials.partition(" ")[2]).decode("utf-8", "replace"))
    return json.dumps(found)


def fastapi(guarded=True):  # noqa: C901
    from fastapi import FastAPI, Request, Response, WebSocket
    from fastapi.responses import StreamingResponse

    @asynccontextmanager
    async def lifespan(_):
        yield {"streams": []}

    app = FastAPI(lifespan=lifespan)
    if guarded:
        app.add_middleware(asgi.Guard.configured())

    @app.get("/ticks")
    async def ticks(request: Request):
        async def tick():
            request.state.streams.append("open")
            try:
                while True:
                    yield "tick\n"
                    await asyncio.sleep(0.02)
            finally:
                request.state.streams.remove("open")

        return StreamingResponse(tick())

    @app.post("/watchful")
    async def watchful(request: Request):
        return Response(b"" if await request.is_disconnected() else await request.body())

    @app.get("/streams")
    async def streams(request: Request):
        return request.state.streams

    @app.get("/request")
    async def request_as_seen(request: Request):
        target = request.scope["raw_path"] + b"?" + request.scope["query_string"]
        return {"target": target.decode(), "headers": request.headers.items()}

    @app.websocket("/socket")
    async def socket(connection: WebSocket):
        await connection.accept(headers=[(b"set-cookie", b"room=1")])
        await connection.send_text((await connection.receive_text()).upper())
        await connection.close(4001, "goodbye")

    @app.api_route("/q", methods=["GET", "POST"])
    async def q(request: Request):
        if "json" in request.headers.get("content-type", ""):
            return Response((await request.json())["q"])
        return Response((await request.form()).get("q") or request.query_params.get("q"))

    @app.api_route("/values/{rest:path}", methods=["GET", "POST", "PUT"])
    async def values(request: Request, rest: str):
        body, headers = await request.body(), request.headers
        fields = [getattr(one, "filename", one) for _, one in (await request.form()).multi_items()]
        groups = [rest], request.query_params.multi_items(), request.cookies.values(), fields
        kind, credentials = headers.get("content-type", ""), headers.get("authorization", "")
        return Response(_as_list(kind, lambda: body, credentials, *groups, headers.values()))

    @app.api_route("/{path:path}", methods=["GET", "POST", "PUT"])
    async def echo(request: Request):
        return Response(await request.body())

    return app


def bare_fastapi():
    return fastapi(guarded=False)


def flask(guarded=True):
    from flask import Flask, request

    app = Flask(__name__)
    app.add_url_rule("/echo", "echo", lambda: request.get_data(), methods=["GET", "POST", "PUT"])

    @app.route("/q", methods=["GET", "POST"])
    def q():
        return request.json["q"] if request.is_json else request.values.get("q", "")

    @app.route("/values/<path:rest>", methods=["GET", "POST", "PUT"])
    def values(rest):
        request.get_data()
        names = [file.filename for file in request.files.values()]
        user = list(request.authorization.parameters.values()) if request.authorization else []
        groups = [rest], request.values.listvalues(), request.cookies.values(), names, user
        return _as_list(request.mimetype, request.get_data, "", *groups, request.headers.values())

    return wsgi.Guard(app) if guarded else app


def django(guarded=True):
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse
    from django.urls import path

    def q(request):
        if "json" in request.content_type:
            return HttpResponse(json.loads(request.body)["q"])
        return HttpResponse(request.POST.get("q") or request.GET.get("q", ""))

    def values(request, rest):
        body, headers = request.body, request.headers
        names = [file.name for file in request.FILES.values()]
        groups = [rest], request.GET.lists(), request.POST.lists(), request.COOKIES.values(), names
        kind, credentials = request.content_type, headers.get("authorization", "")
        return HttpResponse(_as_list(kind, lambda: body, credentials, *groups, headers.values()))

    class Routes:
        urlpatterns = (
            path("echo", lambda request: HttpResponse(request.body)),
            path("q", q),
            path("values/<path:rest>", values),
        )

    settings.configure(ROOT_URLCONF=Routes, ALLOWED_HOSTS=["*"], DATA_UPLOAD_MAX_MEMORY_SIZE=None)
    return wsgi.Guard(get_wsgi_application()) if guarded else get_wsgi_application()
