"""Tiny annotated corpora, model-written for these tests."""

import json

GOOD_BEFORE = "What a lovely idea!"
GOOD_AFTER = "Live music is always fun."
BAD = "That sounds dull."

HOTELS = [
    {"id": "1", "name": "elm lodge", "area": "north", "phone": "0111", "location": [1, 2]},
    {"id": "2", "name": "quay inn", "area": "south", "phone": "0222"},
    {"id": "3", "name": "mill house", "area": "south", "phone": "0333"},
]


def user(text, service, intent, **slots):
    state = {"active_intent": intent, "slot_values": {k: v.split("|") for k, v in slots.items()}}
    return {"speaker": "USER", "utterance": text, "frames": [{"service": service, "state": state}]}


def system(text, service, act, slot="", value=None, results=(), beginning=None, end=None):
    frame = {
        "service": service,
        "actions": [{"act": act, "slot": slot, "values": [value] if value else []}],
        "slots": [],
        "service_results": list(results),
    }
    if value:
        start = text.index(value)
        frame["slots"] = [{"slot": slot, "start": start, "exclusive_end": start + len(value)}]
    turn = {"speaker": "SYSTEM", "utterance": text, "frames": [frame]}
    for position, line in (("beginning", beginning), ("end", end)):
        label, why = ("bad", "inappropriate") if line == BAD else ("good", "social")
        turn[position] = [{"candidate": line, "label": label, "justification": why}] if line else []
    return turn


CONCERT = [
    user("Find me a concert.", "Events_1", "FindEvents"),
    system("In which city, please?", "Events_1", "REQUEST", "city", beginning=GOOD_BEFORE),
    user("In Oslo.", "Events_1", "FindEvents", city="Oslo"),
    system(
        "You could hear Blue Fjord.",
        "Events_1",
        "OFFER",
        "event_name",
        "Blue Fjord",
        results=[{"city": "Oslo", "event_name": "Blue Fjord", "date": "2030-05-01"}],
        end=GOOD_AFTER,
    ),
]
TAXI = [
    user("Any cab to the port.", "Rides_2", "GetRide", place="the port", ride_type="dontcare"),
    system("Your cab is on its way.", "Rides_2", "NOTIFY_SUCCESS", end=BAD),
]


def write_sgd(folder, copies=1):
    folder.mkdir(parents=True, exist_ok=True)
    dialogues = [
        {"dialogue_id": f"{name}{copy}", "turns": turns}
        for copy in range(copies)
        for name, turns in (("concert", CONCERT), ("taxi", TAXI))
    ]
    (folder / "dialogues_001.json").write_text(json.dumps(dialogues))
    return folder


def hotel_dialogue(area, name, phone):
    def reply(text, slot, value):
        return {
            "text": text,
            "metadata": {"hotel": {"book": {"booked": []}, "semi": {"area": area, "name": ""}}},
            "dialog_act": {"Hotel-Inform": [[slot, value]]},
        }

    return {
        "goal": {"hotel": {"info": {"area": area}, "reqt": ["phone", "stars"]}, "taxi": {}},
        "log": [
            {"text": f"A hotel in the {area} .", "metadata": {}},
            reply(f"You could try {name} .", "Name", name),
            {"text": "Its number ?", "metadata": {}},
            reply(f"The number is {phone} .", "Phone", phone),
        ],
    }


def write_multiwoz(folder, copies=1):
    """Returns the data file and the venue folder."""
    (folder / "db").mkdir(parents=True)
    (folder / "db/hotel_db.json").write_text(json.dumps(HOTELS))
    dialogues = {
        f"{hotel['area'].upper()}{copy}.json": hotel_dialogue(
            hotel["area"], hotel["name"], hotel["phone"]
        )
        for copy in range(copies)
        for hotel in HOTELS[:2]
    }
    (folder / "data.json").write_text(json.dumps(dialogues))
    return folder / "data.json", folder / "db"


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
