"""What a path or a user agent says of itself. These are hints, which the log has to bear out."""

import re
from functools import lru_cache


def _any_of(words: str) -> str:
    return "(?:" + "|".join(words.split()) + ")"


def _pattern(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.IGNORECASE)


_TOOLS = r"""
    sqlmap nikto nmap masscan zgrab nuclei gobuster dirbuster dirb dirsearch feroxbuster ffuf
    fuzz\sfaster wfuzz wpscan joomscan acunetix netsparker nessus openvas arachni w3af skipfish
    havij commix hydra\) metasploit zmeu morfeus jorgee l9explore l9tcpid fimap xsstrike dalfox
    wapiti whatweb zaproxy owasp\szap burp(?:suite)? jaeles ^hello,\sworld ^mozlila
"""
TOOL = _pattern(rf"(?<![a-z]){_any_of(_TOOLS)}(?![a-z])")
names_tool = lru_cache(maxsize=1 << 14)(TOOL.search)  # since every batch asks about its agents
_CRAWLERS = r"""
    bot\b crawl spider slurp archiver feed rss fetcher preview externalhit validator checker monitor
    uptime pingdom statuscake synthetic health probe jetpack wordpress wp-iphone wp-android
    https?://
"""
CRAWLER = _pattern(_any_of(_CRAWLERS))
BROWSER = _pattern(r"^Mozilla/5\.0 \(.*(?:AppleWebKit|Gecko|Trident)/")
SEARCH_ENGINE = _pattern(r"^https?://(?:www\.)?(?:google|bing)\.com/?$")

# Clients ask for these with no link, and pages outlive their pictures.
_UNLINKED = r"""
    ^/(?:index\.\w+)?$ ^/\.well-known/[^.]*(?:\.(?!php)[\w.]+)?$
    /(?:robots|humans|security|llms|[\w-]*ads)\.txt$ sitemap[^/]*$
    [/.](?:feeds?|rss|atom)(?:\.xml|/)?$ /(?:browserconfig|crossdomain)\.xml$
    (?:/|\.web)manifest[^/]*$ autodiscover autoconfig/ apple-app-site ^/cdn-cgi/
    /(?:healthz?|ping|status|ready|metrics)/?$
    \.(?:ico|png|jpe?g|gif|svg|webp|avif|css|js|map|woff2?|ttf|eot|mp4|pdf)$
"""
CUSTOMARY = _pattern(_any_of(_UNLINKED))
SCRIPT = _pattern(r"\.(?:php\d?|cgi|aspx?|as[hm]x|jsp|action|do|cfm|pl|lua|ini)(?:/|$)")
ARCHIVE = _pattern(r"^/(?:[^/]+/)?[^/]+\.(?:zip|rar|7z|tar|t?gz|bz2|sql|bak)$")
SHALLOW = _pattern(r"^(?:/+[^/]+){1,2}/?$")
SOCKS = _pattern(r"^(?:\x04\x01|\x05[\x01-\x03])")  # how a client greets such a proxy
# The doors of software that is often left open: consoles, installers, routers and mail servers.
_DOORS = r"""
    admin\w* \w*myadmin[\w.-]* pma mysql manage\w* \w*-?console cpanel webui setup
    install\w*(?!\w|\.sh) shell wp-\w+ wordpress xmlrpc cgi-bin boaform goform gponform hnap1 evox
    sdk owa ecp remote/login dana-na global-protect sslvpn vpn\w* \+csco\w\+ actuator solr jenkins
    hudson geoserver druid nacos invoker struts\w* wls-wsat telescope _ignition vendor/phpunit
    webdav _catalog _all_dbs containers/json reportserver login\.\w+ w00tw00t\.\S*
"""
DOOR = _pattern(rf"^/*(?:[\w.-]+/)?{_any_of(_DOORS)}(?:[/.;]|$)")
_LOGINS = r"""
    (?:[\w-]*[_-])?log[_-]?[io]n(?:_check)? sign[_-]?in auth authenticate sessions? token xmlrpc
    j_security_check administrator(?:/index)? manager/html
"""
LOGIN = _pattern(rf"/{_any_of(_LOGINS)}(?:\.\w+|/)?$")
API = _pattern(r"/(?:api|v\d+)/")
# A client of these may rightly post to them all day, and be answered 200.
TOKEN = _pattern(r"/(?:token|sessions?|auth)/?$")
