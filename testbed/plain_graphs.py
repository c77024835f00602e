"""GCNXSS's graph building in plain Python: the reference for the kernels' results and speed."""

import html
import math
import re
from urllib.parse import unquote

from bartizan.learn.web.tokenise import tokenise
from bartizan.learn.web.vocabulary import word_ids
from bartizan.web.payload.graph import pair_key
from bartizan.web.payload.words import LETTERS

WORD = re.compile(r"""http://u|"[^"]*"|'[^']*'|[)>]|</?\w+>?|\w+[=(]?""", re.ASCII)
LINK = re.compile(r"https?://[\w./:,-]*", re.ASCII)
DIGITS = re.compile(r"\d+")


def words_of(url):
    while (decoded := html.unescape(unquote(url))) != url:
        url = decoded
    return WORD.findall(DIGITS.sub("0", LINK.sub("http://u", url.lower())))


class PlainGraphs:
    """Builds the same graphs as the kernels, in the most direct way."""

    def __init__(self, tensors, window, urls):
        """A model knows its words only by their hashes, so `urls` supply the spellings."""
        spellings = sorted({word for url in urls for word in words_of(url)})
        hashed = tokenise([word.encode() for word in spellings], as_paper=True)
        ids = word_ids(hashed, tensors.vocabulary)[hashed.starts].tolist()
        self.ids = dict(zip(spellings, ids, strict=True))
        self.pmi = dict(zip(tensors.pairs.tolist(), tensors.pmi.tolist(), strict=True))
        self.window = window

    def build(self, url):
        """Return the nodes' ids, and the normalised weight of each edge (later, earlier)."""
        ids = [self.ids.get(word, LETTERS) for word in words_of(url)]
        edges, degrees = {}, [1.0] * len(ids)
        for node, word in enumerate(ids):
            edges[node, node] = 1.0
            for other in range(max(node - self.window + 1, 0), node):
                if weight := self.pmi.get(pair_key(word, ids[other])):
                    edges[node, other] = weight
                    degrees[node] += weight
                    degrees[other] += weight
        return ids, {(a, b): w / math.sqrt(degrees[a] * degrees[b]) for (a, b), w in edges.items()}
