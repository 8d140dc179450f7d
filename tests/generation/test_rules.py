import pytest
from hypothesis import given
from hypothesis import strategies as st

from accentor_collect.domain import Addition, Exchange
from accentor_collect.filters.rules import RULES, first_broken
from accentor_collect.generators.base import candidate_texts, whole_sentences
from accentor_collect.text import gist, is_goodbye_turn, repair

EXCHANGE = Exchange(
    ("A table for 4 in Lisbon, please.", "At what time?", "At 7:30, and under $40 a head."),
    "Casa Azul has a table then. Shall I book it?",
)
REJECTED = {
    "email": ["Write to help@casa.example for more."],
    "url": ["See https://casa.example today.", "Visit casaazul . com for the menu ."],
    "phone": ["Call them on 415-555-0199."],
    "offensive": ["That is a stupid idea."],
    "markup": ["Enjoy <b>dinner</b>.", "User: sounds good.", "Nice\x00 one.", "Nice \ud83d one."],
    "fragment": ["-", "", "It's a", "Enjoy the.", 'They say "yes.'],
    "too_long": [" ".join(f"word{letter}" for letter in "abcdefghijklmnop" * 2) + "."],
    "invented_price": ["A meal is only $12."],
    "invented_time": ["The kitchen stops at 10 pm."],
    "invented_number": ["There are nine desserts."],
    "invented_name": ["The best view in Porto."],
    "user_voice": ["I would like to book it.", "Can you find another one?"],
    "personal_claim": ["I ate there last week.", "My wife adores it."],
    "repetition": ["Good good choice.", "Enjoy dinner. Enjoy dinner.", "Pasta is a kind of pasta."],
    "echo": ["Shall I book it?"],
    "mistimed": ["You're welcome.", "Have a nice day."],
    "stray_answer": ["Yes, that would be nice."],
    "unchecked_fact": [
        "It is located by the river.",
        "They specialise in fish.",
        "I can get you a good deal.",
    ],
}


def verdict(text, **options):
    return first_broken(Addition(EXCHANGE, "end", text), **options)


def test_every_rule_has_a_case():
    assert list(REJECTED) == list(RULES)


@pytest.mark.parametrize(("rule", "text"), [(r, t) for r, ts in REJECTED.items() for t in ts])
def test_a_rejected_candidate_names_its_rule(rule, text):
    assert verdict(text) == rule
    assert verdict(text, skip=[rule]) != rule


@pytest.mark.parametrize(
    "text",
    [
        "Lisbon is lovely in the evening.",
        "Dinner for four sounds like fun!",
        "7:30 is a good time to eat.",
        "Staying under $40 is sensible.",
        "I hope you enjoy Casa Azul.",
        "Do you have other questions for me?",
        "I'd like to help with that.",
        " that ' s a classic choice .",
    ],
)
def test_ordinary_chit_chat_and_mentioned_facts_pass(text):
    assert verdict(text) is None


def test_welcome_passes_after_thanks():
    thanked = Exchange(("Thanks a lot!",), "Anything else?")
    assert first_broken(Addition(thanked, "beginning", "You're welcome.")) is None


@pytest.mark.parametrize(
    ("asked", "response", "line", "rule"),
    [
        ("Can you find a taxi?", "Where to?", "Yes, gladly.", None),
        ("I need a taxi.", "Where to?", "Yes, gladly.", "stray_answer"),
        ("Fine. What does it cost?", "It is cheap.", "Okay, sounds good.", "stray_answer"),
        ("How about Monday?", "Monday is free.", "Okay, sounds good.", None),
        ("Do they allow dogs?", "Shall I ring them?", "Yes, they do.", "unchecked_fact"),
        ("Book it.", "Sorry, it is full.", "Enjoy the meal!", "mistimed"),
        ("Book it.", "It is booked.", "Enjoy the meal!", None),
    ],
)
def test_a_line_must_suit_the_moment(asked, response, line, rule):
    assert first_broken(Addition(Exchange((asked,), response), "beginning", line)) == rule


@given(st.text(), st.text())
def test_any_text_gets_a_verdict(text, response):
    assert first_broken(Addition(Exchange((), response), "end", text)) in (None, *RULES)


@pytest.mark.parametrize(
    ("raw", "repaired"),
    [
        ("you ' re welcome .", "You're welcome."),
        ("  i do n't know . it 's fine !", "I don't know. It's fine!"),
        ("Fish &amp; chips\tare nice.", "Fish & chips are nice."),
        ("iPhone users like Dr. Lee.", "iPhone users like Dr. Lee."),
    ],
)
def test_repair(raw, repaired):
    assert repair(raw) == repaired


def test_near_twins_share_a_gist():
    assert gist("That's a great deal.") == gist("That's a good deal") == gist("It is a good deal!")
    assert gist("That's a great deal.") != gist("That's a great meal.")


def test_several_sentences_are_also_offered_singly():
    assert list(candidate_texts("nice . enjoy it !")) == ["Nice. Enjoy it!", "Nice.", "Enjoy it!"]
    assert whole_sentences("Nice. I hope that you") == "Nice."


def test_goodbye_turns_are_told_by_their_text():
    assert is_goodbye_turn("Have a great day.", is_last=False)
    assert is_goodbye_turn("Glad to help.", is_last=True)
    assert not is_goodbye_turn("Anything else?", is_last=True)
    assert not is_goodbye_turn("Booked.", is_last=False)
