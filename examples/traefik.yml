# Traefik asking: bartizan serve --proxy traefik --config policy.toml
# For its file provider:
#   traefik --entrypoints.web.address=127.0.0.1:8080 --providers.file.filename=traefik.yml
http:
  routers:
    application:
      rule: PathPrefix(`/`)
      middlewares: [bodies-are-sent, bartizan]
      service: application
  middlewares:
    bodies-are-sent: # so that the guard knows an empty body from one that was kept back
      headers:
        customRequestHeaders:
          X-Original-Body: sent
    bartizan:
      forwardAuth:
        address: http://127.0.0.1:8410/
        trustForwardHeader: false
        forwardBody: true
        maxBodySize: 104857600 # Traefik holds the body in memory, and answers 401 past this
  services:
    application:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:8000
