# Traefik asking: bartizan serve --proxy traefik --config policy.toml
# For its file provider:
#   traefik --entrypoints.web.address=127.0.0.1:8080 --providers.file.filename=traefik.yml
#
# Traefik holds a body in memory, and sets all of maxBodySize aside for each request that it applies
# to. So only uploads of unknown length get the large limit. Past a limit, Traefik answers 401.
http:
  routers:
    measured: # under 100 MB, and so it needs no limit
      rule: HeaderRegexp(`Content-Length`, `^[0-9]{1,8}$`)
      priority: 3
      middlewares: [bodies-are-sent, bartizan]
      service: application
    unmeasured:
      rule: Method(`POST`) || Method(`PUT`) || Method(`PATCH`)
      priority: 2
      middlewares: [bodies-are-sent, bartizan-up-to-100-mb]
      service: application
    others:
      rule: PathPrefix(`/`)
      priority: 1
      middlewares: [bodies-are-sent, bartizan-up-to-32-kb]
      service: application
  middlewares:
    bodies-are-sent: # so that the guard knows an empty body from one that was kept back
      headers:
        customRequestHeaders:
          X-Original-Body: sent
    bartizan:
      forwardAuth: &guard
        address: http://127.0.0.1:8410/
        trustForwardHeader: false
        forwardBody: true
    bartizan-up-to-100-mb:
      forwardAuth:
        <<: *guard
        maxBodySize: 104857600
    bartizan-up-to-32-kb:
      forwardAuth:
        <<: *guard
        maxBodySize: 32768
  services:
    application:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:8000
