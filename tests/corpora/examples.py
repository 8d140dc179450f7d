"""One small, labelled conversation in each layout. Every call returns a fresh copy."""

import json

ASK, OFFER = "A table for two, please.", "Café Zoë has one at 7 pm."
THANKS, BYE = "Thanks, that’s all.", "Enjoy your meal."
TALK = [("user", ASK), ("assistant", OFFER), ("user", THANKS), ("assistant", BYE)]

ROWS = [
    [1, "beginning", "  good choice !", "good", "social"],
    [1, "end", "I ate there once.", "bad", "inappropriate"],
    [3, "end", "It ' s a lovely evening for it .", "good", "social & useful"],
]
MERGED = [ASK, f"Good choice! {OFFER}", THANKS, f"{BYE} It's a lovely evening for it."]


def sgd(dialogue_id="1_00000"):
    turns = [
        {"frames": [], "speaker": "USER" if who == "user" else "SYSTEM", "utterance": text}
        for who, text in TALK
    ]
    spans = [
        {"exclusive_end": 8, "slot": "name", "start": 0},
        {"exclusive_end": 24, "slot": "time", "start": 20},
    ]
    turns[1]["frames"] = [{"actions": [], "service": "Restaurants_1", "slots": spans}]
    return {"dialogue_id": dialogue_id, "services": ["Restaurants_1"], "turns": turns}


def multiwoz22(dialogue_id="SNG0001.json"):
    dialogue = sgd(dialogue_id)
    for number, turn in enumerate(dialogue["turns"]):
        turn["turn_id"] = str(number)
    dialogue["turns"][1]["frames"][0]["slots"].append({"slot": "place", "copy_from": "name"})
    return dialogue


def multiwoz():
    log = [{"text": text, "metadata": {}, "span_info": []} for _, text in TALK]
    log[1]["dialog_act"] = {"Restaurant-Inform": [["Name", "café zoë"]]}
    log[1]["span_info"] = [["Restaurant-Inform", "Name", "café zoë", 0, 1]]
    return {"goal": {"message": ["Find a <b>table</b>"]}, "log": log}


def convlab(dialogue_id="dining-train-0"):
    turns = [
        {
            "speaker": "user" if who == "user" else "system",
            "utterance": text,
            "utt_idx": number,
            "dialogue_acts": {"binary": [], "non-categorical": []},
        }
        for number, (who, text) in enumerate(TALK)
    ]
    act = {"domain": "restaurant", "slot": "name", "value": "Café Zoë", "start": 0, "end": 8}
    turns[1]["dialogue_acts"]["non-categorical"].append(act)
    return {"dataset": "dining", "data_split": "train", "dialogue_id": dialogue_id, "turns": turns}


def chat(dialogue_id="007"):
    return {"id": dialogue_id, "messages": [{"role": who, "content": text} for who, text in TALK]}


def table(delimiter=",", header=("dialogue_id", "speaker", "text"), ids=("007",)):
    rows = [(each, who, f'"{text}"') for each in ids for who, text in TALK]
    return "".join(delimiter.join(row) + "\n" for row in [header, *rows])


def as_json(value):
    return json.dumps(value, indent=1, ensure_ascii=False)


def as_lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def without_lists(value):
    """Exported JSON, less the two lists that an export adds."""
    if isinstance(value, list):
        return [without_lists(each) for each in value]
    if not isinstance(value, dict):
        return value
    added = ("beginning", "end") if "beginning" in value else ()
    return {key: without_lists(each) for key, each in value.items() if key not in added}


# For each layout: a file's name, its text, and the dialogue's key in a candidates file.
FILES = {
    "sgd": ("dialogues_001.json", as_json([sgd()]), "1_00000"),
    "multiwoz": ("data.json", as_json({"SNG0001.json": multiwoz()}), "SNG0001.json"),
    "multiwoz22": ("dialogues_001.json", as_json([multiwoz22()]), "SNG0001.json"),
    "convlab": ("dialogues.json", as_json([convlab()]), "dining-train-0"),
    "chat": ("logs.jsonl", as_lines(chat()), "007"),
    "table": ("turns.csv", table(), "007"),
}
