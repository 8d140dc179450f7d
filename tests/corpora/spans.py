"""What each span of an exported file selects, worked out without the product's code."""

import json


def dialogues_in(path):
    value = json.loads(path.read_bytes())
    return list(value.values()) if isinstance(value, dict) else value


def turns_in(path):
    return [turn for each in dialogues_in(path) for turn in each.get("log") or each["turns"]]


def selected_by_spans(turn):
    if "text" in turn:
        words = turn["text"].split()
        return [words[first : last + 1] for *_, first, last in turn.get("span_info", [])]
    spans = [span for frame in turn.get("frames", []) for span in frame["slots"]]
    spans += [act for acts in turn.get("dialogue_acts", {}).values() for act in acts]
    return [
        turn["utterance"][span["start"] : span.get("exclusive_end", span.get("end"))]
        for span in spans
        if "start" in span
    ]


def count_injected(before, after):
    """Check that only recorded additions changed the turns' text, and that no span moved off."""
    for old, new in zip(before, after, strict=True):
        assert selected_by_spans(new) == selected_by_spans(old)
        was, text = (turn.get("text", turn.get("utterance")) for turn in (old, new))
        if added := new.get("chitchat"):
            start, end = added["start"], added["exclusive_end"]
            assert text[start:end] == added["text"]
            assert (text[:start] + text[end:]).strip() == was.strip()
            lines = [(item["candidate"], item["label"]) for item in new[added["position"]]]
            assert (added["candidate"], "good") in lines
        else:
            assert text == was
    return sum("chitchat" in turn for turn in after)
