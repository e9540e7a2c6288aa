"""The web app and the stand-alone page, in a real Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from mocapstyle.formats.bvh.read import read_bvh
from tests.libraries import tags_by_name

NASTY = '<img src=x onerror="document.title=1"><!--<script>'
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def blank(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "request", lambda request: request.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(request.url)
    )
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def page(blank, library):
    with subprocess.Popen(
        [sys.executable, "-m", "mocapstyle_cli", "serve", "--port", "0", "--index", library.path],
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            blank.goto(server.stdout.readline().split()[1])
            expect(blank.locator("#count")).to_have_text("72 clips")
            yield blank
        finally:
            server.terminate()


def search(page, terms, count):
    page.fill("#terms", terms)
    page.press("#terms", "Enter")
    expect(page.locator("#count")).to_contain_text(count)


def assert_moves(page):
    pictures = set()
    for _ in range(40):
        pictures.add(page.locator(".card canvas").first.evaluate("canvas => canvas.toDataURL()"))
        page.wait_for_timeout(100)
        if len(pictures) > 3:
            return
    pytest.fail("the figure stands still")


def test_search_facets_paging_and_errors(page):
    assert_moves(page)
    page.locator(".card").last.scroll_into_view_if_needed()
    expect(page.locator(".card")).to_have_count(72)
    search(page, "name:walk", "12 clips")
    page.locator("#facets button", has_text="sad").last.click()
    expect(page.locator("#terms")).to_have_value("name:walk emotion:sad")
    expect(page.locator(".card .name").first).to_contain_text("sad_walk")
    search(page, "unicorn", "No clips match")
    page.fill("#terms", "stile:old")
    page.press("#terms", "Enter")
    expect(page.locator("#message")).to_contain_text("did you mean style:old")


def test_dropping_a_file(page, demo):
    drop = """text => { const dataTransfer = new DataTransfer(); dataTransfer.items.add(new File([text], "mine.bvh"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true })); }"""
    page.evaluate(drop, "junk")
    expect(page.locator("#message")).to_contain_text("mine.bvh: not a BVH file")
    page.evaluate(drop, (demo / "synthetic_proud_kick_ben.bvh").read_text())
    expect(page.locator(".card .name").first).to_have_text("synthetic_proud_kick_ben")
    page.locator(".card").nth(1).click()
    expect(page.locator("#query-caption")).to_have_text("Query: mine.bvh")


def test_a_dragged_range_is_downloaded_and_searched_with(page, demo):
    search(page, "name:neutral_kick_ben", "1 clip")
    page.locator(".card").press("Enter")
    expect(page.locator("#detail")).to_be_visible()
    box = page.locator("#timeline").bounding_box()
    page.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 9)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + 9, steps=3)
    page.mouse.up()
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "synthetic_neutral_kick_ben_18-63.bvh"
    assert read_bvh(download.value.path()).values == pytest.approx(
        read_bvh(demo / "synthetic_neutral_kick_ben.bvh").values[18:63]
    )
    page.locator("#more-like button", has_text="motion").click()
    expect(page.locator("#example-name")).to_have_text("synthetic_neutral_kick_ben.bvh 18:63")
    search(page, "", "The most alike of 72")
    assert all("kick" in name for name in page.locator(".card .name").all_inner_texts()[:8])


def test_tagging_many_teaching_and_reviewing(page, library, demo):
    for style, label in (("sad", NASTY), ("proud", "bold")):
        search(page, f"name:{style} name:ada", "6 clips")
        expect(page.locator(".card .name").first).to_contain_text(style)
        page.locator(".card").first.press(" ")
        page.click("#select-all")
        page.fill("#selection [name=kind]", "mood")
        page.fill("#selection [name=label]", label)
        page.press("#selection [name=label]", "Enter")
        expect(page.locator(".card .chip.user")).to_have_text([label] * 6)
    page.click("#teach")
    expect(page.locator("#message")).to_contain_text("mood: 100% right")
    assert library.tag(demo / "synthetic_proud_run_ben.bvh")[0].tags["mood"].guess == "bold"
    search(page, "", "72 clips")
    page.click("[data-view=review]")
    page.locator(".card form input").first.fill("bold")
    page.locator(".card form button").first.click()
    expect(page.locator(".card")).to_have_count(47)
    assert (library.info().labels, page.locator("img").count(), page.title()) == (13, 0, "mocapstyle")


def test_the_mood_map_by_keyboard(page):
    page.click("[data-view=map]")
    expect(page.locator("#count")).to_contain_text("24 of 72 clips have a gait")
    page.press("#map", "ArrowRight")
    page.press("#map", "Enter")
    expect(page.locator("#facts")).to_contain_text("steps/min")


def test_the_stand_alone_page(blank, small, clips):
    small.tag(clips / "run.bvh", set={"note": NASTY + "</script>@HITS@"})
    small.save_page(small.search(like=clips / "walk.bvh", k=3), "results.html", NASTY)
    assert str(clips) not in Path("results.html").read_text(encoding="utf-8")
    blank.goto(Path("results.html").resolve().as_uri())
    expect(blank.locator(".card")).to_have_count(3)
    expect(blank.locator(".chip.user")).to_have_text(NASTY + "</script>@HITS@")
    assert blank.title() == NASTY
    assert_moves(blank)


def tag_ticked(page, kind, label, button="Set tag"):
    page.fill("#selection [name=kind]", kind)
    page.fill("#selection [name=label]", label)
    page.locator("#selection button", has_text=button).click()


def show_only(page, name):
    search(page, f"name:{name}", "1 clip")
    expect(page.locator(".card .name")).to_contain_text([name])
    return page.locator(".card")


def test_remove_takes_only_the_label_named_and_says_what_changed(page, library, demo):
    walk = demo / "synthetic_sad_walk_ada.bvh"
    library.tag(walk, set={"action": "stroll"})
    library.tag(walk, set={"action": "trip"}, frames=(5, 25))
    library.tag(walk, set={"action": "turn"}, frames=(30, 50))
    search(page, "name:sad_walk", "3 clips")
    page.locator(".card").first.press(" ")
    page.click("#select-all")
    for message in ("Changed 1 clip.", "Nothing changed."):
        tag_ticked(page, "action", "trip", "Remove")
        expect(page.locator("#message")).to_have_text(message)
    assert tags_by_name(library) == {walk.stem: ["action=stroll", "action=turn 30:50"]}


def test_cards_that_leave_the_grid_are_no_longer_ticked(page, library):
    search(page, "name:sad_walk -done", "3 clips")
    page.locator(".card").first.press(" ")
    tag_ticked(page, "", "done")
    expect(page.locator(".card")).to_have_count(2)
    expect(page.locator("#selection")).to_be_hidden()
    page.locator(".card").first.press(" ")
    tag_ticked(page, "", "next")
    expect(page.locator("#message")).to_have_text("Changed 1 clip.")
    expect(page.locator("#facets")).to_contain_text("next")
    assert sorted(tags_by_name(library).values()) == [["done"], ["next"]]


def test_a_cross_removes_just_what_it_stands_beside(page, library, demo):
    walk = demo / "synthetic_sad_walk_ada.bvh"
    library.tag(walk, set={"style": "old"}, add="style")
    show_only(page, "sad_walk_ada").press("Enter")
    page.get_by_label("Remove style", exact=True).click()
    expect(page.locator("#detail-tags .chip.user")).to_have_count(1)
    assert tags_by_name(library) == {walk.stem: ["style=old"]}
    library.tag(walk, set={"style": "theirs"})
    page.get_by_label("Remove style: old").click()
    expect(page.locator("#detail-message")).to_contain_text("by somebody else")
    expect(page.locator("#detail-tags .chip.user")).to_contain_text("theirs")
    assert tags_by_name(library) == {walk.stem: ["style=theirs"]}


def test_a_double_click_in_review_confirms_one_card(page, library, demo):
    library.tag(sorted(demo.glob("*_sad_*_ada.bvh")), set={"mood": "low"})
    library.tag(sorted(demo.glob("*_proud_*_ada.bvh")), set={"mood": "high"})
    library.teach()
    page.click("[data-view=review]")
    expect(page.locator(".card form")).to_have_count(48)
    for field in page.locator(".card form input").all()[:2]:
        field.fill("low")
    page.locator(".card form button").first.dblclick(delay=120)
    expect(page.locator(".card")).to_have_count(47)
    page.wait_for_timeout(1000)
    assert (page.locator(".card").count(), library.info().labels) == (47, 13)


def test_a_ticked_card_that_shows_a_range_is_tagged_on_it(page, library, demo):
    walk = demo / "synthetic_sad_walk_ada.bvh"
    library.tag(walk, add="slip", frames=(5, 25))
    search(page, "slip", "1 clip")
    page.locator(".card").press(" ")
    tag_ticked(page, "event", "trip")
    expect(page.locator("#message")).to_have_text("Changed 1 clip.")
    page.check("#whole-clips")
    tag_ticked(page, "", "hero")
    expect(page.locator("#facets")).to_contain_text("hero")
    assert tags_by_name(library) == {walk.stem: ["event=trip 5:25", "hero", "slip 5:25"]}


def test_a_download_of_a_file_that_has_changed_is_refused_in_words(page, library, demo):
    library.index(mine := Path(shutil.copy(demo / "synthetic_sad_walk_ada.bvh", "mine.bvh")))
    show_only(page, "mine").press("Enter")
    shutil.copy(demo / "synthetic_sad_run_ada.bvh", mine)
    page.click("#download")
    expect(page.locator("#detail-message")).to_contain_text("has changed since it was indexed")
