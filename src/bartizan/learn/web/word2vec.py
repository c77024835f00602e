"""The paper's node features: Word2Vec CBOW, with gensim's other defaults."""

import numpy as np

from bartizan.learn.web.tokenise import Tokens
from bartizan.native.records import Array

# gensim's five passes measure worse, and leave a small corpus's vectors all pointing one way.
_MIN_PASSES, _MAX_PASSES, _WORDS_SEEN = 25, 200, 1_000_000


def word2vec(tokens: Tokens, ids: Array, count: int, features: int, seed: int) -> Array:
    """Train word vectors, of shape (count, features). An id that never occurs gets zeros."""
    from gensim.models import Word2Vec  # takes a second to import, and only one preset needs it

    corpus = [sentence.tolist() for sentence in np.split(ids, tokens.starts[1:])]
    passes = int(np.clip(_WORDS_SEEN / len(ids), _MIN_PASSES, _MAX_PASSES))
    # One worker, because more would make the result depend on their timing.
    vectors = Word2Vec(
        corpus, vector_size=features, sg=0, min_count=1, epochs=passes, workers=1, seed=seed
    ).wv
    embeddings = np.zeros((count, features), np.float32)
    embeddings[vectors.index_to_key] = vectors.vectors
    return embeddings
