from bartizan.web.logs.sources import find_logs
from bartizan.web.policy.policy import Policy
from bartizan.web.scan.results import Coverage
from bartizan.web.scan.scanner import Scanner
from bartizan.web.scan.threads import scan_file

ATTACK = "/?q=%3Csvg+onload=alert(2)%3E"
RULES = [
    {"path": "/old/*"},
    {"clients": ["203.0.113.9"]},
    {"text": "root", "field": "query.role"},
    {"text": "badbot", "field": "header.User-Agent"},
    {"hosts": ["*"]},
]
LINES = [
    ("192.0.2.1", "/", "curl", None),
    ("192.0.2.1", "/a/../%4Fld/b", "curl", ("deny", "path")),
    ("192.0.2.1", ATTACK, "curl", ("xss", "query.q")),
    ("198.51.100.1", ATTACK, "curl", None),
    ("203.0.113.9", "/", "-", ("deny", "request")),
    ("203.0.113.9", ATTACK, "-", ("deny", "request")),
    ("192.0.2.1", "/?role=ROOT", "curl", ("deny", "query.role")),
    ("192.0.2.1", "/?name=root&a=badbot", "curl", None),
    ("192.0.2.1", "/", "BadBot", ("deny", "header.User-Agent")),
]


def test_a_scan_rehearses_deny_rules_and_scoped_exclusions(detector, tmp_path):
    line = '{} - - [02/Mar/2025:10:00:00 +0000] "GET {} HTTP/1.1" 200 5 "-" "{}"\n'
    (log := tmp_path / "access.log").write_text("".join(line.format(*one) for one in LINES))
    policy = Policy.read(deny=RULES, exclude=[{"clients": ["198.51.100.1"]}, {"hosts": ["*"]}])
    results = list(scan_file(Scanner(detector, policy), *find_logs([str(log)]), 1))
    alerts = [alert for result in results for alert in result.append_to(Coverage()).alerts]
    found = {alert.line: (alert.attack, alert.findings[0].field) for alert in alerts}
    assert [found.get(number + 1) for number in range(len(LINES))] == [one[3] for one in LINES]
