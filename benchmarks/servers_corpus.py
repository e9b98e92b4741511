"""A large synthetic base. Words and vectors both follow topics, and no model is run."""

import random
import zlib
from functools import cache
from itertools import accumulate, product
from pathlib import Path

import numpy as np

from kbtui import KnowledgeBase
from kbtui.model.index import Passage

CARDS_A_DOCUMENT = 10
_TOPICS = 2_000
_DIMENSIONS = 384
# Real embeddings vary along far fewer directions than they have dimensions.
_DIRECTIONS = 48
_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprtvz", "aiou")]
_WORDS = random.Random(0).sample(["".join(each) for each in product(_SYLLABLES, repeat=3)], 50_000)
_ZIPF = list(accumulate(1 / rank for rank in range(10, len(_WORDS) + 10)))


def _words(topic: int, count: int, chance: random.Random) -> str:
    """A third are the topic's own, and the rest follow Zipf's law."""
    own = chance.choices(_WORDS[5_000 + 20 * topic :][:20], k=count // 3)
    return " ".join(own + chance.choices(_WORDS, cum_weights=_ZIPF, k=count - len(own)))


def questions(count: int, seed: int) -> list[str]:
    chance = random.Random(f"questions {seed}")
    return [_words(chance.randrange(_TOPICS), 6, chance) for _ in range(count)]


@cache
def _space() -> tuple[np.ndarray, dict[str, int]]:
    topics = {word: at // 20 for at, word in enumerate(_WORDS[5_000:])}
    return np.random.default_rng(0).normal(size=(_DIRECTIONS, _DIMENSIONS)), topics


def vector_of(text: str) -> np.ndarray:
    axes, topics = _space()
    centre = np.random.default_rng(topics[text.split()[0]]).normal(size=_DIRECTIONS)
    noise = np.random.default_rng(zlib.crc32(text.encode())).normal(size=_DIRECTIONS)
    vector = ((centre + 0.8 * noise) @ axes).astype(np.float32)
    return vector / np.linalg.norm(vector)


def write_base(root: Path, cards: int) -> None:
    for number in range(cards // CARDS_A_DOCUMENT):
        file = root / f"knowledge/{number // 1000}/d{number}.md"
        if file.exists():
            continue
        chance, topic = random.Random(number), number % _TOPICS
        fields = f"kb_id: d{number}\ntitle: {_words(topic, 4, chance)}\nshelf: s{number % 4}\n"
        body = "".join(
            f"## {_words(topic, 3, chance)}\n\n{_words(topic, 60, chance)}\n\n"
            for _ in range(CARDS_A_DOCUMENT)
        )
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"---\n{fields}---\n\n{body}")


def give_vectors(base: KnowledgeBase) -> None:
    core = base._core
    core.embedder.fetch(lambda progress: None)
    core.indexer.vectors.fill_from_cache()
    for waiting in core.store.passages.waiting(1_000):
        with core.store.writing():
            for chunk_id, card in core.store.cards.get(waiting).items():
                passage = Passage(card.text, vector_of(card.text).tobytes())
                core.store.passages.put(chunk_id, card.meaning_key, [passage])
