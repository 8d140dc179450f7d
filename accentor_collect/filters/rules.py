"""Named rules that reject a candidate outright. They read English, and text only."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

from rapidfuzz import fuzz

from accentor_collect.domain import Addition, Exchange
from accentor_collect.errors import InputError, suggest
from accentor_collect.text import is_farewell, repair, sentences, thanks, words

Rule = Callable[[Addition], bool]

_MOST_WORDS = 30
_MOST_CHARACTERS = 240
_NUMBER_WORDS = [
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
_PRICE = r"[$£€] ?\d[\d,.]*|\d[\d,.]* ?(?:dollars?|bucks|pounds?|euros?|gbp|usd)\b"
_TIME = r"\b\d{1,2}(?::\d\d|(?: ?[ap]\.?m\b| o'clock))"
_NUMBER = rf"\d+(?:[.,:]\d+)*|\b(?:{'|'.join(_NUMBER_WORDS)}|twenty|thirty|hundred|thousand)\b"
_NAME = re.compile(r"(?<=[\w,&] )[\"']?([A-Z][^\W\d_]+)")


def _pattern(*alternatives: str) -> Rule:
    search = re.compile("|".join(alternatives), re.IGNORECASE).search
    return lambda addition: search(addition.text) is not None


def _numbers(text: str) -> set[str]:
    found = re.findall(_NUMBER, text.lower())
    return {str(_NUMBER_WORDS.index(n) + 2) if n in _NUMBER_WORDS else n for n in found}


def _stems(text: str) -> set[str]:
    return {word.removesuffix("'s") for word in words(text)}


@lru_cache(maxsize=1 << 10)
def _mentions(utterance: str) -> set[str]:
    return _stems(utterance) | _numbers(utterance)


def _unmentioned(facts: Iterable[str], exchange: Exchange) -> bool:
    spoken = (exchange.response, *exchange.history)
    return any(all(fact not in _mentions(text) for text in spoken) for fact in facts)


def _invented(kind: str) -> Rule:
    find = re.compile(kind, re.IGNORECASE).findall
    return lambda a: any(_unmentioned(_numbers(found), a.exchange) for found in find(a.text))


def _invents_a_name(addition: Addition) -> bool:
    names = {name.lower() for name in _NAME.findall(addition.text)} - {"ok"}
    return _unmentioned(names, addition.exchange)


_dangles = _pattern(
    r"\b(a|an|the|and|or|but|your|my|very|mr|mrs|dr|st|vs|it's|they're|is a)[.!?]+$",
    r"^(to|of|or|on|at|in|from|by|with) (\S+ ){0,2}\S+$",
    r"[.!?,]{2}(?<!!!)|[a-z][.!?][a-z]{2}",
)


def _is_fragment(addition: Addition) -> bool:
    text = addition.text
    whole = re.fullmatch(r"[^\W_].*[^\W_][\"')]?[.!?]+[\"']?", text)
    unbalanced = text.count('"') % 2 or text.count("(") != text.count(")")
    return bool(not whole or unbalanced or _dangles(addition))


_stutters = _pattern(
    r"\b(\w{2,})(?: and| or|,)? \1\b", r"([a-z])\2{3}", r"\b(?!there)(\w{5,})\b[^.!?,]*\b\3\b"
)


def _repeats_itself(addition: Addition) -> bool:
    said = words(addition.text)
    triples = list(zip(said, said[1:], said[2:], strict=False))
    parts = sentences(addition.text.lower())
    return len(set(triples)) < len(triples) or len(set(parts)) < len(parts) or _stutters(addition)


@lru_cache(maxsize=1 << 10)
def _plain_sentences(utterance: str) -> list[str]:
    return [" ".join(words(sentence)) for sentence in sentences(repair(utterance))]


def _echoes(addition: Addition) -> bool:
    """It says again what the response, or the utterance before it, says."""
    history, response = addition.exchange
    said = _plain_sentences(response) + [
        sentence
        for text in history[-1:]
        for sentence in _plain_sentences(text)
        if len(sentence) > 20
    ]
    return any(
        fuzz.ratio(new, old) >= 85 for new in _plain_sentences(addition.text) for old in said
    )


_cheers = _pattern(r"\b(glad|enjoy|great|fun|perfect|no problem|sounds good)\b")
_says_yes = _pattern(r"^(yes|yeah|yep)\b")
_agrees = _pattern(r"^(ok(ay)?, )?(that )?(sounds|is fine|will work)\b")
_FAILURE = re.compile(r"sorry|apolog|unfortunately|unable|could ?n[o']t|failed", re.IGNORECASE)
_REQUEST = re.compile(r"\?|\b(can|could|will|would) you\b|please", re.IGNORECASE)
_OPEN_QUESTION = re.compile(
    r"(^|[.,?!] |and )(what|which|where|when|who|how)\b(?! about)[^.?!]{,200}[.?]?$", re.IGNORECASE
)


def _is_stray_answer(addition: Addition) -> bool:
    """It says yes to what nobody asked, or to a question that yes does not answer."""
    if not ((yes := _says_yes(addition)) or _agrees(addition)):
        return False
    asked = repair("".join(addition.exchange.history[-1:]))
    if addition.position == "end":
        return yes
    return bool(_OPEN_QUESTION.search(asked)) or (yes and not _REQUEST.search(asked))


def _is_mistimed(addition: Addition) -> bool:
    """It cheers at a failure, answers thanks that nobody gave, or leaves beside a question."""
    history, response = addition.exchange
    if _cheers(addition) and _FAILURE.search(response):
        return True
    if re.search(r"\byou('re| are) (\w+ )?welcome[.!,]|my pleasure", addition.text, re.IGNORECASE):
        return not (history and thanks(history[-1]))
    return "?" in response and is_farewell(addition.text)


RULES: dict[str, Rule] = {
    "email": _pattern(r"\w ?@ ?\w+ ?\. ?\w"),
    "url": _pattern(r"https?:|\bwww\b|\w\.(com|org|net|edu|gov|io|co|uk|ly|html)\b|\. (com|org)\b"),
    "phone": _pattern(r"\d(?:[ ().-]{0,3}\d){6}"),
    "offensive": _pattern(
        r"fuck|\b(bull)?shit|\b(bitch|cunt|whore|slut|nigg|fag|retard|porn|idiot|moron|wank|piss)",
        r"\b(ass(hole)?|arse|bastard|crap(py)?|damn|dick(head)?|dumb|stupid|sexy?|sucks?|rape)\b",
        r"\b(shut up|go to hell|kill yourself|hate you)\b",
    ),
    "markup": _pattern(
        r"[<>\[\]{}|\\*#_^~`=\x00-\x1f\ufffd\ud800-\udfff]|&\w+;",
        r"\b(user|system|assistant|customer|agent|bot) ?:",
    ),
    "fragment": _is_fragment,
    "too_long": lambda addition: (
        len(addition.text) > _MOST_CHARACTERS or len(addition.text.split()) > _MOST_WORDS
    ),
    "invented_price": _invented(_PRICE),
    "invented_time": _invented(_TIME),
    "invented_number": _invented(_NUMBER),
    "invented_name": _invents_a_name,
    "user_voice": _pattern(
        r"\bI('d| would| also| really| just)* (like|love|want|need|prefer)"
        r"(?! to (help|assist|make sure|confirm|know if|thank|be sure|hear))"
        r"( to| an?| some| it)\b",
        r"\bI('m| am) (also |just )?"
        r"(looking|going to (be|go|see|have)|planning|interested|excited)",
        r"\bI('ll| will| might| may| should)( definitely| have to| be sure to)* "
        r"(check (it|that|them|him|her) out|take (it|that|the|a)|try (it|that|them)"
        r"|go\b|be there|pay)",
        r"\b(can|could|will|would) you (please |also )?"
        r"(find|book|help|recommend|suggest|reserve|get me|show me)",
        r"\b(thanks?|appreciate)\b.*\b(your|the|all the) "
        r"(help|assistance|info|information|suggestion|recommendation|tip|advice)",
        r"\bdo you (have|know of) any (other |good )?(recommendations|suggestions)",
        r"\b(can't wait|works for me|(book|get|find|reserve) \w+ for me)",
        r"\b(where|how) (can|do) I\b(?! help| assist)",
    ),
    "personal_claim": _pattern(
        r"\bI('ve| have)( \w+)? (been|seen|tried|eaten|visited|stayed|watched|flown|had|lived)\b",
        r"\bI haven't (been|seen|tried|eaten|visited|stayed|watched|flown|had)\b",
        r"\bI (\w+ )?(went|was|saw|ate|used to|grew|live[ds]?|work|eat|drink|drive|visited"
        r"|watched|stayed|love[ds]?|hate|liked?)\b",
        r"\bmy (\w+ )?(favou?rites?|wife|husband|kids?|son|daughter|family|friends?|mom|dad|mother"
        r"|father|sister|brother|girlfriend|boyfriend|dog|cat|hair|car|house|home|life|birthday"
        r"|job|name)\b",
        r"\bI('m| am) (an? (\w+ ){0,2}fan|from|hungry|tired)\b|\b(see|meet) you (there|then|at)\b",
    ),
    "repetition": _repeats_itself,
    "echo": _echoes,
    "mistimed": _is_mistimed,
    "stray_answer": _is_stray_answer,
    "unchecked_fact": _pattern(
        r"\bspeciali[sz]e|\b(is|are|'s|'re) the (cheapest|closest|nearest|only)\b",
        r"^(yes|no), (he|she|they|it|there) (is|are|do|does|can|has|have)(n't| not)?[.!]",
        r"\b(is|are|was|were|'s|'re) (also |a \w+ )?"
        r"(located|based|released|directed|founded|built|written|born|owned|open|closed|free)\b",
        r"\b(they|it|he|she) (also )?(have|has|offers?|serves?) "
        r"(?!an? (great|good|nice|lot|wide)|great|good)",
        r"\bI can (get|give|offer) you an? (\w+ )?(deal|discount|refund)",
    ),
}


def check_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in RULES:
            raise InputError(f"Recipe: there is no rule {name!r}. {suggest(name, list(RULES))}")


def first_broken(addition: Addition, skip: Collection[str] = ()) -> str | None:
    """The name of the first rule that rejects the candidate, if any does."""
    repaired = addition._replace(text=repair(addition.text))
    return next((name for name, rule in RULES.items() if name not in skip and rule(repaired)), None)
