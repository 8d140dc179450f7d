"""The pages in real Chromium."""

import json
import re
from pathlib import Path

import pytest
from sqlalchemy import update

from accentor_collect.store.crowd_tables import answers
from accentor_collect.store.tables import candidates
from accentor_collect.workflows.crowd import setup
from tests.crowd.jobs import BAD, GOOD, IS_GOOD

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect
Axe = pytest.importorskip("axe_playwright_python.sync_playwright", reason="needs axe").Axe

KEYS = {
    "1": "social",
    "2": "useful",
    "3": "social & useful",
    "4": "good - other reason",
    "5": "inappropriate",
    "6": "misleading",
    "7": "inappropriate & misleading",
    "8": "bad - other reason",
}
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 640}


def join(page, path):
    """By keyboard alone."""
    page.goto(path)
    expect(page.get_by_label("Your name")).to_be_focused()
    page.keyboard.type("Ann\n")
    page.wait_for_url("**/work/**")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#task")).to_be_visible()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def submit(page):
    with page.expect_response("**/answer"):
        page.keyboard.press("Enter")
    expect(page.locator("#app[aria-busy=true]")).to_have_count(0)


def check_access(page):
    """No serious fault by axe and no sideways scrolling: light on a desktop, dark on a phone."""
    for size, scheme in ((PHONE, "dark"), (DESKTOP, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert not [(v["id"], v["nodes"][0]["html"]) for v in serious], page.url
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], page.url


def test_eleven_keys_label_a_dialogue_and_the_export_holds_exactly_those(page, sample_job, cli):
    join(page, f"/join/{sample_job.team.token}")
    given = {}
    for key in "1234567815":
        remark = page.locator("#chat mark").inner_text()
        bubble = page.locator("#chat .current p").inner_text()
        given[remark] = (KEYS[key], "beginning" if bubble.startswith(remark) else "end")
        press(page, key)
    submit(page)
    expect(page.locator("#progress")).to_have_text("1 chat done")
    cli("export", "out.jsonl", "--format", "jsonl")
    rows = [json.loads(line) for line in Path("out.jsonl").read_text("utf-8").splitlines()]
    labelled = [row for row in rows if row["label"]]
    assert {r["candidate"]: (r["justification"], r["position"]) for r in labelled} == given
    assert [row["label"] for row in labelled].count("good") == 5 == len(given) / 2


def test_undo_back_reload_rewording_and_a_correction(page, sample_job):
    odd = "<img src=x onerror=alert(1)> Nice."
    sample_job.run(update(candidates).filter_by(id=1).values(text=odd))
    join(page, f"/join/{sample_job.team.token}")
    expect(page.locator("#chat mark")).to_have_text(odd)
    press(page, "1", "5", "z", "2", "1", "ArrowLeft", "6")
    page.reload()
    expect(page.locator("#question")).to_contain_text("Remark 4 of 10")
    press(page, "w")
    page.keyboard.type("Take 2 of them.\n")
    press(page, *"1111111")
    submit(page)
    assert list(sample_job.labels().values()) == [GOOD, "useful", BAD] + [GOOD] * 7
    assert sample_job.count(candidates, generator="human", text="Take 2 of them.") == 1
    press(page, "z", "ArrowLeft", "8")
    submit(page)
    assert sample_job.labels()["That sounds like plan 1-9 to me."] == KEYS["8"]
    expect(page.locator("#remark")).to_contain_text("plan 2-0")


def test_answers_outlive_a_lost_network_and_a_lost_reply(page, sample_job):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    join(page, f"/join/{sample_job.team.token}")
    press(page, *"1111111111")
    page.context.set_offline(True)
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Your answers are kept")
    assert sample_job.count(answers) == 0
    page.route("**/answer", lose_the_reply, times=1)
    page.context.set_offline(False)
    expect(page.locator("#progress")).to_have_text("1 chat done")
    assert sample_job.count(answers) == 1

    page.route("**/answer", lambda route: route.abort())
    press(page, *"6666666666", "Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    address = page.url
    page.goto("about:blank")
    page.unroute("**/answer")
    page.goto(address)
    expect(page.locator("#progress")).to_have_text("2 chats done")
    assert list(sample_job.labels().values()) == [GOOD] * 10 + [BAD] * 10


def test_a_phone_labels_by_touch_without_scrolling(page, sample_job):
    size = {"viewport": PHONE, "has_touch": True, "is_mobile": True, "reduced_motion": "reduce"}
    page.goto("/")
    with page.context.browser.new_context(base_url=page.url, **size) as context:
        phone = context.new_page()
        join(phone, f"/join/{sample_job.team.token}")
        for choice in [*KEYS.values(), GOOD, BAD]:
            button = phone.locator(f'[data-choice="{choice}"]')
            expect(button).to_be_in_viewport(ratio=0.99)
            expect(phone.locator("#chat mark")).to_be_in_viewport(ratio=0.99)
            button.tap()
        phone.get_by_role("button", name="Undo").tap()
        phone.get_by_role("button", name="Reword").tap()  # which makes the chat's frame smaller
        expect(phone.locator("#chat mark")).to_be_in_viewport(ratio=0.99)
        phone.get_by_role("button", name="Useful", exact=True).tap()
        phone.get_by_role("button", name="Submit").tap()
        expect(phone.locator("#progress")).to_have_text("1 chat done")
    assert list(sample_job.labels().values()) == [*KEYS.values(), GOOD, "useful"]


def start_from_prolific(page, link, look=lambda page: None):
    page.goto(f"/join/{link.token}?PROLIFIC_PID=5f1a&STUDY_ID=s&SESSION_ID=t")
    look(page)
    page.get_by_role("button", name="I agree").click()
    expect(page.get_by_role("heading", name="How it works")).to_be_visible()
    look(page)
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#progress")).to_have_text("Practice")
    for number in range(6):
        press(page, "1")
        expect(page.locator("#feedback-text")).to_contain_text(re.compile("Yes, |We would call"))
        if number == 1:
            look(page)
        press(page, "Enter")
    submit(page)


def judge(page, *, rightly):
    for _ in range(page.locator("#steps button").count()):
        is_good = IS_GOOD.get(page.locator("#remark").text_content(), True)
        press(page, "1" if is_good == rightly else "5")
    submit(page)


def check_code(page, link, stage):
    code = link.terms["codes"][stage]
    expect(page.locator("#code")).to_have_text(code)
    address = page.get_by_role("link", name="Return to Prolific").get_attribute("href")
    assert address == f"https://app.prolific.com/submissions/complete?cc={code}"


def test_a_prolific_participant_reaches_the_completion_code(page, sample_job):
    link = sample_job.prolific_link()
    start_from_prolific(page, link, look=check_access)
    for _ in range(3):
        judge(page, rightly=True)
    check_code(page, link, "complete")
    check_access(page)
    assert list(sample_job.labels().values()) == [GOOD] * 20


def test_a_prolific_participant_is_screened_out(page, sample_job):
    link = sample_job.prolific_link()
    start_from_prolific(page, link)
    judge(page, rightly=False)
    expect(page.locator("#notice")).to_contain_text("last try")
    judge(page, rightly=False)
    check_code(page, link, "screened_out")
    assert sample_job.labels() == {}


def test_a_comparison_from_creation_to_report(page, sample_job, cli):
    sample_job.answer_all(sample_job.join("Labeller"), GOOD)
    printed = cli(
        "compare", "create", "pilot", "original", "0.5", "1", "--cap", 3, "--dialogues", 9
    ).stdout
    join(page, re.search(r"/join/\w+", printed)[0])
    check_access(page)
    for _ in range(4):  # the onboarding, then three pairs
        left, right = page.locator(".side .chat").all_inner_texts()
        assert not re.search("original|inject", page.content())
        press(page, *("1111" if len(left) > len(right) else "2222"))
        page.keyboard.type("It says 2 more things.")
        submit(page)
    expect(page.get_by_role("heading", name="All done")).to_be_visible()
    figures = json.loads(cli("compare", "report", "--json").stdout)
    assert sum(f["wins_a"] for f in figures) == 0 and sum(f["wins_b"] for f in figures) == 12
    page.goto(f"/admin/{setup.key(sample_job.database, 'admin')}")
    page.get_by_role("link", name="Comparisons").click()
    expect(page.locator("main")).to_contain_text("12 answers from 1 rater")
    check_access(page)


def test_axe_finds_no_serious_fault_on_the_other_pages(page, sample_job):
    sample_job.ask(2)
    sample_job.prolific_link()
    sample_job.answer(sample_job.join("Bob"), GOOD)
    sample_job.answer(sample_job.join("Cat"), [BAD] * 2 + [GOOD] * 8)
    for path in ("/admin/login", f"/join/{sample_job.team.token}"):
        page.goto(path)
        check_access(page)
    join(page, page.url)
    for keys in ("15w", ["Enter", *"11111111"], "?"):  # labelling, the review, the guidelines
        press(page, *keys)
        check_access(page)
    page.goto(f"/admin/{setup.key(sample_job.database, 'admin')}")
    for path in ("", "annotators", "ties", "dialogues", "dialogues/1", "links"):
        page.goto(f"/admin/{path}")
        check_access(page)
