"""`onbeat ui` in real Chromium."""

import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium
from tests.support.commands import person_of, python
from tests.support.eventually import eventually
from tests.support.receiver import Reply

MARKUP = "<img src=x onerror=\"document.title='owned'\"><b id=bold>bold</b>"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def person(installation, tmp_path_factory):
    with person_of(installation, tmp_path_factory.mktemp("person")) as someone:
        someone.apply("markup", forEach={"items": [MARKUP]}, **python(f"print({MARKUP!r})"))
        someone.apply("paused", schedule="* * * * * ?", suspend=True, **python(""))
        someone.apply("hourly", schedule="*/5 * * * *", **python(""))
        someone.onbeat("run", "markup", "--wait")
        yield someone


@pytest.fixture(scope="module")
def address(person):
    with person.start("ui", "--no-browser") as server:
        yield server.stdout.readline().strip()


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, address):
    """Fails the test on a script's error, on anything that the content policy blocks, and on any other site."""
    faults = []
    with browser.new_context(color_scheme="dark") as context:
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on("console", lambda message: message.type == "error" and faults.append(message.text))
        opened.on("request", lambda sent: sent.url.startswith(address.partition("#")[0]) or faults.append(sent.url))
        opened.goto(address)
        expect(opened.get_by_role("table").get_by_role("link", name="markup")).to_be_visible()
        yield opened
    assert faults == []


def test_markup_in_items_and_output_stays_text(page):
    assert "secret" not in page.url
    page.get_by_role("table").get_by_role("link", name="markup").click()
    page.get_by_role("row").filter(has_text="1 of 1 items succeeded").get_by_role("link").click()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_label("Output")).to_have_text(MARKUP)
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Item {MARKUP}")
    assert page.locator("main img, #bold").count() == 0


def test_the_timeline_has_past_and_coming_slots_and_a_skip_says_why(page):
    expect(page.locator("[data-key=markup] path.Succeeded")).to_be_visible()
    expect(page.locator("[data-key=hourly] path.Coming")).to_be_visible()
    expect(page.locator("[data-key=paused] path.Skipped")).to_be_visible()
    expect(page.locator("[data-key=paused] path.Coming")).to_have_count(0)
    page.keyboard.press("/")
    page.keyboard.type("PAUS")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row").filter(has_text="Skipped")).to_contain_text("the job was suspended")


def test_a_dead_letter_is_retried_by_keyboard_and_focus_outlasts_new_rows(page, person, receiver):
    receiver.reply("/", Reply(500), Reply(500), Reply(200))
    person.apply("flaky", http={"url": receiver.url()})
    first = int(person.onbeat("run", "flaky", "--wait", status=1).stdout)
    page.keyboard.press("2")
    expect(page.get_by_role("heading", name="Dead letters")).to_be_visible()
    for key in ("j", "Tab", "Tab"):
        page.keyboard.press(key)

    person.onbeat("run", "flaky", "--wait", status=1)
    expect(page.locator("tbody tr")).to_have_count(2)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(f"Retry run {first} of flaky?")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    eventually(lambda: len(receiver.seen()) == 3)
    assert receiver.seen()[2].headers["Idempotency-Key"] == receiver.seen()[0].headers["Idempotency-Key"]


def test_the_leader_and_a_running_attempt_are_shown_live(page, installation, person, receiver):
    receiver.reply("/", hold=True)
    person.apply("held", http={"url": receiver.url()})
    page.keyboard.press("3")
    leader = eventually(lambda: installation.leader(person.namespace))
    expect(page.get_by_role("row").filter(has_text="Leader")).to_contain_text(leader.name)
    run = int(person.onbeat("run", "held").stdout)
    expect(page.get_by_role("figure").filter(has_text="Capacity").locator("strong")).to_have_text("1")

    (request,) = eventually(receiver.open)
    page.goto(f"{page.url.partition('#')[0]}#/runs/{run}")
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("main")).to_contain_text("Cancelled")
    eventually(lambda: request.disconnected)


def test_the_timeline_names_jobs_that_are_overdue_or_not_ready_until_they_are_mended(page, person):
    person.apply("tardy", expectSuccessWithin="1s", **python(""))
    person.apply("lonely", excludeCalendars=["absent"], **python(""))
    person.apply("typo", schedule="61 * * * *", **python(""))
    expect(page.locator("[data-key=tardy] .badge")).to_have_text("Overdue")
    expect(page.locator(".notice")).to_have_text(["Not Ready: lonely", "Overdue: tardy", "Stalled: typo"])
    page.locator(".notice").get_by_role("link", name="lonely").click()
    expect(page.locator(".notice")).to_contain_text(["absent"])

    person.kubectl("delete", "sj", "lonely", "typo")
    person.apply("tardy", **python(""))
    page.go_back()
    expect(page.locator("[data-key=tardy] .badge")).to_have_text("No run yet")
    expect(page.locator(".notice")).to_have_count(0)


def test_the_theme_follows_the_system_until_it_is_chosen(page):
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 23)")
    page.keyboard.press("t")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")


def test_nobody_else_can_read_or_act(browser, address, person, receiver):
    origin, _, secret = address.partition("/#secret=")

    def status(**headers):
        request = urllib.request.Request(f"{origin}/api/run", b'{"job": "markup", "key": "k"}', headers)
        with pytest.raises(urllib.error.HTTPError) as refusal:
            urllib.request.urlopen(request)
        return refusal.value.code

    assert status() == status(Authorization="Bearer guess") == 401
    assert status(Authorization=f"Bearer {secret}", Origin=receiver.url("")) == 403
    assert status(Authorization=f"Bearer {secret}", Host="example.test") == 403

    receiver.reply("/", body=f"<iframe src='{address}'></iframe>", headers={"Content-Type": "text/html"})
    with browser.new_context() as context:
        other = context.new_page()
        other.goto(receiver.url())
        assert other.frames[1].locator("#top").count() == 0
        other.goto(origin)
        expect(other.get_by_role("alert")).to_contain_text("open the address that onbeat ui printed")
    assert len(person.runs("markup")) == 1
