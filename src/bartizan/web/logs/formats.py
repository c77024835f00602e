"""The log formats that are known, and what their fields are called. To add one, declare it here."""

from bartizan.web.logs.parse.line import Role

# In nginx's notation. They are recognised by trying them on a file's first lines.
TEMPLATES = {
    "alb": '$_ $time $_ $client_and_port $_ $_ $_ $_ $status $_ $_ $size "$request" '
    '"$user_agent" $_',
    "ingress-nginx": '$remote_addr - $remote_user [$time_local] "$request" $status $size '
    '"$http_referer" "$http_user_agent" $_ $_ [$_] [$_] $_',
}
# These need no template: each line is recognised by its shape, or by the header above it.
BY_LINE = (
    *("combined", "common", "nginx", "apache", "urls", "json", "caddy", "traefik", "suricata"),
    *("zeek", "iis", "w3c", "cloudfront"),
)
BY_FILE = ("har", "http", "table")

# nginx's variables, JSON keys (with dots for nesting), and the columns of W3C, Zeek and tables.
# Case does not count, and `-` and a space equal `_`. Any other name is inspected as an extra.
_NAMES = {
    Role.CLIENT: """
        remote_addr remote_ip client client_ip clientip client_and_port ip c_ip ClientHost src_ip
        source_ip source.ip id.orig_h request.client_ip request.remote_ip
    """,
    Role.DATE: "date date_local",
    Role.TIME: """
        time time_local time_iso8601 timestamp @timestamp ts msec datetime StartUTC
    """,
    Role.METHOD: """
        method request_method http_method cs_method verb RequestMethod request.method
        http.http_method http.request.method req.method
    """,
    Role.STATUS: """
        status status_code response_status http_status sc_status DownstreamStatus http.status
        http.response.status_code
    """,
    Role.REQUEST_LINE: "request",
    Role.TARGET: """
        request_uri request_url requesturl cs_uri RequestPath request.uri http.url
        url.original url.full httpRequest.requestUrl full_url page_url
    """,
    Role.PATH: """
        uri url path target request_path document_uri cs_uri_stem uri_path url.path req.url
    """,
    Role.QUERY: """
        args query query_string querystring request_query cs_uri_query uri_query url.query
    """,
    Role.REFERER: """
        referer referrer http_referer http_referrer cs(Referer) request_Referer http.http_refer
        request.headers.Referer http.request.referrer
    """,
    Role.AGENT: """
        user_agent useragent agent ua http_user_agent cs(User-Agent) request_User-Agent
        request.headers.User-Agent http.http_user_agent user_agent.original
    """,
    Role.FORWARDED: """
        http_x_forwarded_for proxy_add_x_forwarded_for x_forwarded_for forwarded_for xff http.xff
        cs(X-Forwarded-For) request_X-Forwarded-For request.headers.X-Forwarded-For
    """,
    Role.REAL_IP: """
        http_x_real_ip x_real_ip cs(X-Real-IP) request_X-Real-IP request.headers.X-Real-IP
        http_cf_connecting_ip cf_connecting_ip cs(CF-Connecting-IP) request_CF-Connecting-IP
        request.headers.CF-Connecting-IP
    """,
    Role.COOKIE: "cookie http_cookie cs(Cookie) request_Cookie request.headers.Cookie http.cookie",
    Role.BODY: "body request_body",
    Role.USER: "remote_user user username user_id cs_username ClientUsername",
    Role.SIZE: """
        size bytes body_bytes_sent bytes_sent sent_bytes response_size sc_bytes
        DownstreamContentSize response_body_len http.length http.response.body.bytes
        http.response.bytes httpRequest.responseSize
    """,
    Role.EVENT: "event_type",
    Role.MESSAGE: "level logger",
    Role.IGNORED: """
        flow dns tls alert stats fileinfo
        _ protocol server_protocol request_time request_id upstream_addr
        upstream_status upstream_response_time ssl_protocol ssl_cipher msg
        cs_version cs_protocol_version x_edge_request_id s_ip s_sitename time_taken
        request.proto request.tls resp_headers resp_mime_types orig_mime_types
        RequestProtocol RouterName ServiceName ServiceURL ServiceAddr StartLocal ClientAddr
        uid status_msg info_msg tags resp_fuids orig_fuids
        http.protocol http.http_content_type http.redirect community_id
    """,
}
ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}

# Apache's directives, as nginx would name them. Others are written by the server.
APACHE_DIRECTIVES = {
    "a": "$remote_addr",
    "h": "$remote_addr",
    "u": "$remote_user",
    "t": "[$time_local]",
    "r": "$request",
    "s": "$status",
    "b": "$body_bytes_sent",
    "B": "$body_bytes_sent",
    "O": "$bytes_sent",
    "m": "$request_method",
    "U": "$uri",
    "q": "$args",
    "V": "$host",
}


def _fold(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(" ", "_")


_FOLDED_ROLES = {_fold(name): role for name, role in ROLES.items()}


def role_of(name: str) -> Role:
    return _FOLDED_ROLES.get(_fold(name), Role.EXTRA)
