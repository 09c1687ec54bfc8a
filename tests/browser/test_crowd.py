"""Paid work from the launch to the export, on PostgreSQL, Redis and a Celery worker that gets killed."""

import csv
import json

import pytest
from playwright.sync_api import expect

from annotation.actions.studies import update_study
from crowd.actions import batches
from tests.crowd.paid import at_link, launch, on_prolific, standings
from tests.support.browser import assert_accessible, press, shown_lease
from tests.support.services import program, wait_for
from vendler.demo.stand_ins.mturk import MTurkStandIn
from vendler.demo.stand_ins.prolific import ProlificStandIn
from vendler.demo.stand_ins.serving import Fault


class Requester:
    """A manager at their browser, on a site that talks to one stand-in."""

    def __init__(self, site, stand_in, page):
        self.site, self.stand_in, self.page = site, stand_in, page
        # The stand-ins are on 127.0.0.1, so to a browser this is another site.
        site.env |= stand_in.environment | {
            "VENDLER_URL": f"http://localhost:{site.port}",
            "VENDLER_POLL_SECONDS": "0.2",
            "VENDLER_TICK_SECONDS": "0.5",
            "VENDLER_SILENCE_SECONDS": "2",
            "VENDLER_PLATFORM_TIMEOUT": "300",
        }
        self.worker = site.worker()
        table = site.folder / "items.csv"
        table.write_text("text\n" + "".join(f"She [said] that {n} leaves [fell].\n" for n in range(4)))
        site.run("import", "study", table, "--protocol", "eder")
        link = site.run("invite", "study", "manager", "--role", "manager")["link"]
        site.serve()
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(link)
        for box in page.locator("input[type=password]").all():
            box.fill("a long pass phrase")
        page.locator("button.primary").click()

    def launch(self, platform, total, *, killed_at):
        page = self.page
        page.get_by_role("link", name="Crowd").click()
        page.get_by_role("link", name=f"New {platform} batch").click()
        page.get_by_label("Items in a list").fill("2")
        page.get_by_label("Minutes for a list").fill("2")
        page.get_by_label("Reward for a list").fill("0.50")
        page.get_by_label("Budget cap").fill("5")
        page.get_by_role("button", name="See the cost").click()
        expect(page.locator("#total")).to_have_text(total, timeout=90_000)
        page.get_by_label("I agree to spend").check()
        self.click_and_lose_the_worker("Launch", killed_at)
        self.batch_url = page.url

    def click_and_lose_the_worker(self, button, operation):
        """The platform carries out the call, and the worker dies before it can commit anything."""
        self.stand_in.silent.clear()
        self.stand_in.fail(operation, Fault.SILENCE_AFTER)
        self.page.get_by_role("button", name=button).click()
        assert self.stand_in.silent.wait(90)
        self.site.kill(self.worker)
        self.worker = self.site.worker()

    def sees(self, text):
        wait_for(lambda: text in self.page.request.get(self.batch_url).text(), 120, text)
        self.page.goto(self.batch_url)

    def approve_and_add_a_bonus(self, worker, *, killed_at):
        self.sees("the ticked lists")
        self.page.get_by_role("button", name="the ticked lists").click()
        self.sees('good">Approved')
        self.page.get_by_role("link", name=worker).click()
        self.page.get_by_label("Amount").fill("0.29")
        self.page.get_by_label("Reason").fill("Careful work.")
        self.click_and_lose_the_worker("Pay the bonus", killed_at)

    def exported(self):
        out = self.site.folder / "out.csv"
        self.site.run("export", "study", "--format", "csv", "-o", out)
        return out.read_text("utf-8-sig")


def answer_two(frame, keyboard):
    frame.get_by_role("button", name="I agree").click()
    frame.get_by_role("link", name="Start the list").click()
    for answered, key in enumerate("12"):
        expect(frame.locator(".work[aria-busy=false] #progress")).to_have_text(
            f"{answered} answered · {2 - answered} left"
        )
        keyboard.press(key)
    frame.get_by_role("link", name="Continue").click()


def assert_exported(requester, worker):
    text = requester.exported()
    values = [row["value"] for row in csv.DictReader(text.splitlines())]
    assert sorted(values) == ["optional argument", "required argument"]
    assert worker not in text + requester.site.log
    assert requester.stand_in.market.paid == [(worker, "reward", 50), (worker, "bonus", 29)]


@pytest.fixture
def page_without_cookies(chromium, tmp_path):
    (profile := tmp_path / "profile" / "Default").mkdir(parents=True)
    (profile / "Preferences").write_text(
        json.dumps({"profile": {"default_content_setting_values": {"cookies": 2}}})
    )
    context = chromium.browser_type.launch_persistent_context(
        profile.parent,
        executable_path=program("chromium", "chromium-browser", "google-chrome"),
        args=[
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
            "--disable-quic",
        ],
    )
    yield context.pages[0]
    context.close()


@pytest.mark.full_stack
def test_a_hit_is_done_in_a_frame_without_cookies_and_paid_once(full_site, new_page, page_without_cookies):
    with MTurkStandIn() as mturk:
        requester = Requester(full_site, mturk, new_page())
        requester.launch("MTurk", "$1.20", killed_at="CreateHIT")
        requester.sees("2 of 2 HITs published")
        assert len(mturk.market.hits) == 2

        page = page_without_cookies
        page.goto(f"{mturk.url}/?worker=AWORKER1")
        page.get_by_role("link", name="study").first.click()
        frame = page.frame_locator("iframe")
        expect(frame.get_by_text("This is a preview")).to_be_visible()
        page.get_by_role("button", name="Accept HIT").click()
        answer_two(frame, page.keyboard)
        expect(frame.get_by_text("One step is left")).to_be_visible()
        assert (
            page.frames[1].evaluate("document.cookie = 'a=b; SameSite=None; Secure', document.cookie") == ""
        )
        with pytest.raises(Exception, match="SecurityError"):
            page.frames[1].evaluate("localStorage.length")
        # The hand-back is cut off, and the worker opens the HIT again.
        requester.sees('">Finished here, not submitted</span>')
        page.reload()
        frame.get_by_role("button", name="Submit to MTurk").click()
        expect(frame.get_by_text("HIT submitted")).to_be_visible()

        requester.approve_and_add_a_bonus("AWORKER1", killed_at="SendBonus")
        requester.sees('id="spent">$0.95')
        assert_exported(requester, "AWORKER1")


@pytest.mark.full_stack
def test_a_prolific_study_is_done_and_a_bonus_in_doubt_is_not_sent_again(full_site, new_page):
    with ProlificStandIn() as prolific:
        requester = Requester(full_site, prolific, new_page())
        requester.launch("Prolific", "£1.34", killed_at="create_study")
        wait_for(lambda: [study.status for study in prolific.market.studies.values()] == ["ACTIVE"], 120)

        page = new_page()
        page.goto(f"{prolific.url}/?participant=participant1")
        page.get_by_role("button", name="Take part").click()
        answer_two(page, page.keyboard)
        page.get_by_role("button", name="Submit to Prolific").click()
        expect(page.get_by_text("Submission complete")).to_be_visible()
        assert not page.context.cookies(full_site.env["VENDLER_URL"])

        requester.approve_and_add_a_bonus("participant1", killed_at="pay_bonuses")
        requester.sees("listed these bonuses for the work: £0.29")
        requester.page.get_by_role("button", name="It was paid").click()
        expect(requester.page.locator("#spent")).to_have_text("£1.06")
        assert_exported(requester, "participant1")


def test_a_student_resumes_at_the_open_link_and_the_manager_accepts_their_code(
    study, manager, visit, new_page, live_server
):
    batch = launch(study)
    link = f"{live_server.url}/crowd/{batch.postings.get().token}/"
    page = new_page()
    page.goto(link)
    assert_accessible(page)
    page.get_by_label("Your name").fill("Ada")
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("link", name="Start the list").click()
    shown_lease(page)
    press(page, "1")
    page.goto(link)
    page.get_by_label("Your name").fill("ada")
    page.get_by_role("button", name="Go back to my list").click()
    page.get_by_role("link", name="Go on with the list").click()
    shown_lease(page)
    press(page, "s", "s")
    page.get_by_role("button", name="Return to them").click()
    shown_lease(page)
    press(page, "2")
    page.keyboard.press("Enter")
    code = page.locator("#code").inner_text()

    desk = visit(manager, f"/studies/study/batches/{batch.pk}/")
    assert_accessible(desk)
    desk.get_by_text("Approve by completion codes").click()
    desk.get_by_label("Paste the codes").fill(f"{code.lower()}, WRONG")
    desk.get_by_role("button", name="Approve these").click()
    expect(desk.get_by_text("No waiting work has these codes (1): WRONG")).to_be_visible()
    assert standings(study) == ["current"] * 2


def send_twice(page, button):
    """Two clicks that both reach the server, as on a slow network."""
    page.evaluate(
        """async (name) => {
          const button = [...document.querySelectorAll("button")].find((b) => b.textContent.includes(name));
          await fetch(location.href, { method: "POST", body: new FormData(button.form, button) });
        }""",
        button,
    )
    page.get_by_role("button", name=button).dblclick()


def finish_list(page):
    page.get_by_role("link", name="Start the list").click()
    shown_lease(page)
    press(page, "1")
    page.get_by_role("link", name="Continue").click()


def test_two_people_share_a_phone_and_each_finds_their_own_code_in_a_pause(study, new_page, live_server):
    batch = launch(study, list_length=1)
    link, codes = f"{live_server.url}/crowd/{batch.postings.get().token}/", {}
    page = new_page(viewport={"width": 375, "height": 667})
    for name in ("Ada", "Ben"):
        page.goto(link)
        expect(page.get_by_label("Your name")).to_have_value("")
        assert not page.locator("a[href*='/crowd/work/']").count()
        page.get_by_label("Your name").fill(name)
        send_twice(page, "I agree")
        finish_list(page)
        codes[name] = page.locator("#code").inner_text()
    assert batch.attempts.count() == 2

    def go_back(name):
        page.goto(link)
        page.get_by_label("Your name").fill(name)
        page.get_by_role("button", name="Go back to my list or code").click()

    update_study(study, paused=True)
    go_back("ada")
    expect(page.locator("#code")).to_have_text(codes["Ada"])
    page.get_by_role("button", name="Forget it").click()
    batches.close(batch)
    go_back("Ada")
    expect(page.get_by_text("knows no list")).to_be_visible()
    assert_accessible(page)
    go_back("Ben")
    expect(page.locator("#code")).to_have_text(codes["Ben"])


def test_a_browser_that_release_0_1_used_still_leads_back(study, new_page, live_server):
    batch = launch(study)
    worker, token, page = at_link(batch), batch.postings.get().token, new_page()
    worker.answer()
    page.goto(f"{live_server.url}/crowd/{token}/")
    entry = [f"vendler:open-link:{token}", json.dumps(worker.reply.url)]
    page.evaluate("([key, value]) => localStorage.setItem(key, value)", entry)
    page.reload()
    page.get_by_label("Your name").fill("Ada")
    page.get_by_role("button", name="Go back to my list or code").click()
    expect(page.locator("#code")).to_have_text(worker.attempt.code)


def test_a_double_click_hands_in_once(study, new_page, live_server, monkeypatch):
    page = new_page()
    with ProlificStandIn() as prolific:
        for name, value in prolific.environment.items():
            monkeypatch.setenv(name, value)
        launch(study, "prolific")
        worker = on_prolific(prolific)
    worker.answer()
    page.goto(live_server.url + worker.reply.url)
    sent = []
    # A reply without content leaves the page in place, as a slow one does.
    page.route("**/submissions/complete*", lambda route: (sent.append(route), route.fulfill(status=204)))
    page.get_by_role("button", name="Submit to Prolific").click(click_count=2, delay=100)
    page.reload()
    assert len(sent) == 1
