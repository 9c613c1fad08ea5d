"""What holds on every screen, on a laptop, a tablet and a phone."""

from playwright.sync_api import expect
from review_browser import drag, serving, wait_for_photo
from review_screens import check


def test_the_home_page_and_its_dialogs(page, out):
    with serving(out) as (_, address):
        page.goto(address)
        page.click("#projects")
        expect(page.locator("#recent li")).to_have_count(1)
        check(page)
        page.click("#measure-folder")
        expect(page.locator("#folder-holds")).not_to_be_empty()
        check(page)
        page.click("#folder-choose")
        page.keyboard.press("Enter")
        expect(page.locator("#naming-problem")).to_contain_text("No photos in")
        check(page)


def test_the_measure_page_with_all_of_it_open(page, tmp_path, photos):
    (photos / "notes.txt").write_text("no photo")
    with serving(tmp_path / "new") as (_, address):
        page.goto(address)
        expect(page.locator("#upload-limits")).not_to_be_empty()
        page.set_input_files("#files", sorted(photos.iterdir()))
        page.get_by_text("List or remove photos").click()
        page.locator("#choices").get_by_text("More choices").click()
        page.select_option("[name=scale]", "own")
        page.get_by_label("A ruler in one photo").check()
        check(page)
        page.click("#draw-ruler")
        expect(page.locator("#ruler-sheet")).to_be_visible()
        check(page)


def test_each_screen_of_a_measured_project(page, out):
    with serving(out) as (_, address):
        page.goto(f"{address}#/photo/a.png")
        wait_for_photo(page, "a.png")
        check(page)
        page.keyboard.press("t")
        expect(page.locator("#teach-step")).to_contain_text("Stroke a few lesions")
        drag(page, (80, 100))
        expect(page.locator("#strip img")).to_be_visible()
        check(page)
        page.click("#add-class")
        check(page)
        page.keyboard.press("Escape")
        for link in page.locator("#pages a").all():
            link.press("Enter")
            expect(link).to_have_attribute("aria-current", "page")
            page.evaluate("fetch('api/run').then((answer) => answer.text())")  # after the screen's own data
            check(page)
        page.locator("#downloads summary").press("Enter")
        check(page)


def test_teaching_and_the_list_of_shortcuts(page, out):
    with serving(out) as (_, address):
        page.goto(f"{address}#/photo/a.png")
        wait_for_photo(page, "a.png")
        page.keyboard.press("?")
        expect(page.locator("#keys")).to_be_visible()
        check(page)
        page.keyboard.press("Escape")
        page.click("#pages [data-page~=improve]")
        page.click("#start-teaching")
        expect(page.locator("#taught")).to_be_visible()
        check(page)
