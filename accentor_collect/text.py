"""Repairing, splitting and comparing short English utterances."""

import html
import re
from functools import lru_cache

_UNPRINTABLE = re.compile("[\x00\ud800-\udfff]")
_DETOKENISE = [
    (re.compile(r"(?<=\w) ?['’] ?(s|m|t|d|re|ve|ll)\b", re.IGNORECASE), r"'\1"),
    (re.compile(r"(?<=\w) n't\b", re.IGNORECASE), "n't"),
    (re.compile(r" ([.,!?;:%)]+)(?= |$)"), r"\1"),
    (re.compile(r"([($£]) "), r"\1"),
    (re.compile(r"\bi\b(?![.-]\w)"), "I"),
]
_SENTENCE_BREAK = re.compile(
    r"(?<=[.!?])(?<!\b[A-Za-z]\.)(?<!\b(?:Mr|Ms|Dr|St|Mt|vs)\.)(?<!\bMrs\.)(?<!\.\.) (?=\S)"
)
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_CONTRACTIONS = {
    "'s": " is",
    "'re": " are",
    "'m": " am",
    "'ll": " will",
    "'d": " would",
    "'ve": " have",
    "n't": " not",
}
_FILLERS = frozenset(
    [
        "a",
        "an",
        "the",
        "very",
        "really",
        "so",
        "pretty",
        "quite",
        "definitely",
        "much",
        "just",
        "also",
        "oh",
        "well",
    ]
)
_SYNONYMS = {
    word: group[0]
    for group in map(
        str.split,
        (
            "good great nice wonderful fantastic excellent lovely awesome amazing fine cool",
            "it that this",
            "ok okay alright",
            "glad happy",
            "enjoy like love",
            "will would",
        ),
    )
    for word in group
}
_FAREWELL = re.compile(
    r"\b(good ?bye|bye|take care|see you|farewell|good night"
    r"|(have|enjoy|wish you) (a|an|your|the|yourself a) (\w+ ){0,3}(day|night|evening|one))\b",
    re.IGNORECASE,
)
_THANKS = re.compile(r"thank|thx|appreciat|grateful|cheers", re.IGNORECASE)
_CLOSING = re.compile(
    r"\b(welcome|pleasure|no problem|any ?time|(glad|happy) (to|I|we)"
    r"|thanks? (you )?for (using|contacting|calling))\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=1 << 14)
def repair(text: str) -> str:
    """Ordinary spacing and capitals: `you ' re welcome .` becomes `You're welcome.`"""
    text = " ".join(_UNPRINTABLE.sub("\ufffd", html.unescape(text)).split())
    for pattern, replacement in _DETOKENISE:
        text = pattern.sub(replacement, text)
    return " ".join(_capitalise(sentence) for sentence in sentences(text))


def _capitalise(sentence: str) -> str:
    keeps_its_case = sentence[1:2].isupper()  # iPhone
    return sentence if keeps_its_case else sentence[:1].upper() + sentence[1:]


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_BREAK.split(text) if sentence]


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def phrase_key(text: str) -> str:
    """Equal for texts that differ only in letter case, spaces and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))


def is_farewell(text: str) -> bool:
    return _FAREWELL.search(text) is not None


@lru_cache(maxsize=1 << 16)
def gist(text: str) -> tuple[str, ...]:
    """Equal for near twins, such as "That's a great deal" and "It is a very good deal"."""
    spelt_out = " ".join(words(text))
    for short, long in _CONTRACTIONS.items():
        spelt_out = spelt_out.replace(short, long)
    return tuple(_SYNONYMS.get(word, word) for word in spelt_out.split() if word not in _FILLERS)


def thanks(text: str) -> bool:
    return _THANKS.search(text) is not None


def is_goodbye_turn(response: str, *, is_last: bool) -> bool:
    """Whether a response only closes the conversation, judged by its text."""
    if "?" in response or any(map(str.isdigit, response)):
        return False
    short = len(words(response)) <= 8
    return is_farewell(response) or (is_last and (short or bool(_CLOSING.search(response))))
