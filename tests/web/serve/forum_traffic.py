"""Seeded days of traffic to the forum. Each day has its own clients and its own texts."""

import json
from ipaddress import ip_network
from random import Random
from typing import NamedTuple
from urllib.parse import urlencode

from testbed.disguises import FORM
from tests.web.serve.forum import PASSWORD

HOST = "forum.example"
_ADDRESSES = ip_network("198.18.0.0/15")  # reserved for tests; they appear only in a header
_VISITORS, _ATTACKERS = 60, 3
_BROWSERS = (
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/126.0.0.0 Safari/537.36",
)

# Of each pair, the first is for the first day, and the second for the second.
_TOPICS = ("cache queue router parser theme backup", "session index worker layout mailer gallery")
_NAMES = ("Ana O'Brien Zoë Kenji", "D'Arcy Noor José Ingrid")
_CODE_BLOCKS = (
    (
        "Is my {topic} page safe from this?\n```html\n<script>alert({number})</script>\n```",
        "The {topic} form runs this:\n```html\n<img src=x onerror=alert({number})>\n```",
    ),
    (
        "It broke my {topic}:\n```sql\n1' UNION ALL SELECT NULL,NULL,NULL,{number}-- -\n```",
        "In our {topic} log:\n```sql\n-{number}' UNION ALL SELECT NULL,NULL,@@version-- -\n```",
    ),
)
_EMBEDS = (
    "<p>Our {topic}</p><script>document.write('<img src=/count/{topic}?n={number}>')</script>",
    "<h2>Try it</h2><script>document.write('<iframe src=/demos/{topic}/{number}>')</script>",
)
_XSS = ('"><svg onload=alert(1)>', "<script>alert(document.domain)</script>")
_SQLI = (
    "-1' UNION ALL SELECT NULL,concat(user,0x3a,password),NULL FROM mysql.user-- -",
    "1' AND 2=2 UNION ALL SELECT NULL,table_name FROM information_schema.tables-- -",
)
_TRAVERSAL = ("../../../../etc/passwd", "../../../../../../etc/shadow")
_CMDI = ("; cat /etc/passwd | base64", "x; uname -a; id; whoami")


class Request(NamedTuple):
    """The arguments of `ask` that follow the port."""

    target: str
    body: bytes | None
    headers: dict
    method: str


class Client:
    """Builds the requests of one client. A person's browser says which page led to each."""

    def __init__(self, address, agent="python-requests/2.32.3"):
        self.address = address
        self._headers = {"Host": HOST, "X-Forwarded-For": address, "User-Agent": agent}
        if agent in _BROWSERS:
            self._headers["Referer"] = f"http://{HOST}/"

    def get(self, target):
        return Request(target, None, self._headers, "GET")

    def _form(self, path, **fields):
        return Request(path, urlencode(fields).encode(), self._headers | FORM, "POST")

    def _json(self, method, path, document):
        headers = self._headers | {"Content-Type": "application/json"}
        return Request(path, json.dumps(document).encode(), headers, method)

    def log_in(self, user, password=PASSWORD):
        return self._form("/login", user=user, password=password)

    def search(self, text):
        return self.get(f"/search?{urlencode({'q': text})}")

    def comment(self, article, name, markdown):
        return self._form(f"/articles/{article}/comments", name=name, markdown=markdown)

    def edit(self, article, title, html):
        return self._form(f"/editor/{article}", title=title, html=html)

    def move_to(self, profile, city):
        return self._json("PUT", f"/api/profiles/{profile}", {"address": {"city": city}})

    def push(self, message):
        return self._json("POST", "/hooks/push", {"commits": [{"message": message}]})

    def upload(self, name, content):
        head = (
            f'--part\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n'
            "Content-Type: image/png\r\n\r\n"
        )
        headers = self._headers | {"Content-Type": "multipart/form-data; boundary=part"}
        return Request("/uploads", head.encode() + content + b"\r\n--part--\r\n", headers, "POST")


class Day:
    """Day 0 or day 1."""

    def __init__(self, number):
        self._number, self._random = number, Random(number)
        places = range(2 + number, _ADDRESSES.num_addresses - 1, 2)  # no address is on both days
        self._unused = (str(_ADDRESSES[place]) for place in self._random.sample(places, 500))

    def new_client(self, *agent):
        return Client(next(self._unused), *agent)

    def ordinary(self):
        """What the visitors send, and the service that calls the webhook."""
        service = self.new_client("Forge-Hooks/2.1")
        pushes = [service.push(self._fill("Speed up the {topic} (#{number})")) for _ in range(10)]
        return [request for _ in range(_VISITORS) for request in self._visit()] + pushes

    def attacks(self):
        """Attacks on every field but the two that hold code. Each has an address of its own, so
        that none is refused merely because an earlier one got its sender banned."""
        return [attack(self.new_client()) for attack in self._attacks()]

    def persistent_attacks(self):
        """A few attackers try everything, again and again, and so outnumber the false alarms."""
        attackers = [self.new_client() for _ in range(_ATTACKERS)]
        return [attack(client) for client in attackers for attack in self._attacks() * 3]

    def shuffled(self, requests):
        return self._random.sample(requests, len(requests))

    def _fill(self, template):
        topic = self._random.choice(_TOPICS[self._number].split())
        return template.format(topic=topic, number=self._random.randrange(1000))

    def _visit(self):
        random, day = self._random, self._number
        visitor, name = (
            self.new_client(random.choice(_BROWSERS)),
            random.choice(_NAMES[day].split()),
        )
        article = random.randrange(100 * day + 1, 100 * day + 40)
        yield from map(visitor.get, ("/", "/style.css", f"/articles/{article}"))
        yield visitor.log_in(name)
        yield visitor.search(self._fill("how to select a {topic}"))
        yield visitor.comment(article, name, self._fill("Thanks, the **{topic}** works now."))
        if random.random() < 0.8:
            yield visitor.comment(article, name, self._fill(random.choice(_CODE_BLOCKS)[day]))
        if random.random() < 0.5:
            yield visitor.edit(article, self._fill("About the {topic}"), self._fill(_EMBEDS[day]))
        if random.random() < 0.3:
            yield visitor.move_to(random.randrange(1000), random.choice(("L'Aquila", "São Paulo")))
            picture = b"\x89PNG\r\n\x1a\n" + random.randbytes(2000)
            yield visitor.upload(self._fill("{topic}-{number}.png"), picture)

    def _attacks(self):
        xss, sqli, traversal, cmdi = (
            pair[self._number] for pair in (_XSS, _SQLI, _TRAVERSAL, _CMDI)
        )
        return [
            lambda client: client.log_in(sqli, "x"),
            lambda client: client.search(xss),
            lambda client: client.search(sqli),
            lambda client: client.search(traversal),
            lambda client: client.move_to(7, sqli),
            lambda client: client.upload(traversal, b"\x89PNG\r\n\x1a\n"),
            lambda client: client.push(cmdi),
            # Next to an excused field, under its name on another route, and of another class in it.
            lambda client: client.comment(7, xss, "Nice"),
            lambda client: client.edit(7, xss, "<p>Hello</p>"),
            lambda client: client.get(f"/search?{urlencode({'q': 'a', 'markdown': xss})}"),
            lambda client: client.edit(7, "Hello", sqli),
        ]
