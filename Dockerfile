# An image that runs `bartizan serve`. docs/guarding.md shows how to start it.
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/bartizan \
    && /opt/bartizan/bin/pip install --no-cache-dir --constraint constraints.txt '.[serve]'

FROM python:3.11-slim
COPY --from=build /opt/bartizan /opt/bartizan
ENV PATH=/opt/bartizan/bin:$PATH \
    BARTIZAN_CACHE=/var/cache/bartizan \
    BARTIZAN_HOST=0.0.0.0 \
    BARTIZAN_ADMIN_PORT=8411
# The cache stays writable, since another processor model compiles the kernels once more.
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin bartizan \
    && install -d -o bartizan -g bartizan -m 700 "$BARTIZAN_CACHE"
# By number, so that an orchestrator can tell that it is not root.
USER 10001
RUN bartizan warm

EXPOSE 8410 8411
# The start period leaves time to compile.
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import http.client, os; \
admin = http.client.HTTPConnection('127.0.0.1', int(os.environ['BARTIZAN_ADMIN_PORT'])); \
admin.request('GET', '/healthz'); \
raise SystemExit(admin.getresponse().status != 200)"]
ENTRYPOINT ["bartizan"]
CMD ["serve"]
