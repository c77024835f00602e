"""One small application in each framework. `/echo` gives a body back, and `/q` what the framework
makes of the parameter `q`."""

import asyncio
import json
from contextlib import asynccontextmanager

from bartizan import asgi, wsgi


def fastapi(guarded=True):  # noqa: C901
    from fastapi import FastAPI, Request, Response, WebSocket
    from fastapi.responses import StreamingResponse

    @asynccontextmanager
    async def lifespan(_):
        yield {"streams": []}

    app = FastAPI(lifespan=lifespan)
    if guarded:
        app.add_middleware(asgi.Guard)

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

    @app.get("/streams")
    async def streams(request: Request):
        return request.state.streams

    @app.get("/request")
    async def request_as_seen(request: Request):
        target = request.scope["raw_path"] + b"?" + request.scope["query_string"]
        return {"target": target.decode(), "headers": request.headers.items()}

    @app.websocket("/socket")
    async def socket(connection: WebSocket):
        await connection.accept()
        await connection.send_text((await connection.receive_text()).upper())
        await connection.close(4001)

    @app.api_route("/q", methods=["GET", "POST"])
    async def q(request: Request):
        if "json" in request.headers.get("content-type", ""):
            return Response((await request.json())["q"])
        return Response((await request.form()).get("q") or request.query_params.get("q"))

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

    class Routes:
        urlpatterns = (path("echo", lambda request: HttpResponse(request.body)), path("q", q))

    settings.configure(ROOT_URLCONF=Routes, ALLOWED_HOSTS=["*"], DATA_UPLOAD_MAX_MEMORY_SIZE=None)
    return wsgi.Guard(get_wsgi_application()) if guarded else get_wsgi_application()
