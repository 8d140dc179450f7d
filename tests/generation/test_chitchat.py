import pytest

from accentor_collect import ChitChat
from accentor_collect.errors import InputError

HISTORY, RESPONSE = ["I need a table."], "Which day?"


@pytest.mark.parametrize("rate", [0, 0.25, 1])
def test_the_caller_sets_the_rate(recipe, rate):
    chitchat = ChitChat(rate, pipeline=recipe(), min_p_good=0)
    replies = [chitchat.add(HISTORY, RESPONSE) for _ in range(40)]
    assert all(reply.startswith(RESPONSE) or reply.endswith(RESPONSE) for reply in replies)
    assert sum(reply != RESPONSE for reply in replies) == pytest.approx(40 * rate, abs=1)


def test_nothing_is_added_when_nothing_is_good_enough(recipe):
    assert ChitChat(1, pipeline=recipe(), min_p_good=1).add(HISTORY, RESPONSE) == RESPONSE


def test_messages_read_like_strings_and_nothing_is_said_twice(recipe):
    def suggest(history):
        found = ChitChat(pipeline=recipe(), min_p_good=0).suggest(history, RESPONSE)
        return [(line.text, line.p_good) for line in found]

    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": HISTORY[0]}]
    assert suggest(messages) == suggest(HISTORY)
    first = suggest(["Hello.", "Hi.", *HISTORY])[0][0]
    assert first not in dict(suggest(["Hello.", f"Hi. {first}", *HISTORY]))


def test_mistakes_are_named(recipe):
    with pytest.raises(InputError, match="from 0 to 1"):
        ChitChat(25)
    with pytest.raises(InputError, match="not one string"):
        ChitChat(0, pipeline=recipe()).add("Hello", RESPONSE)
