"""The trial page and the reports, in a real browser."""

import pypdfium2
import pytest
from painted import painted_leaf, save_photo
from playwright.sync_api import expect
from review_browser import FIREFOX, serving, tab_to, wait_for_photo
from review_screens import check

import leafgauge

BOOK = "plot,variety,row,column\n1,Müller,1,1\n2,<img src=x>,1,2\n3,Müller,2,1\n4,<img src=x>,2,2\n"
SIDES = {"1_a": 16, "1_b": 112, "2_a": 48, "3_a": 16, "4_a": 48}  # 1, 49, 9, 1 and 9 %
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.getElementById("trial").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def out(tmp_path, colour_model):
    for number, (name, side) in enumerate(SIDES.items()):
        for day in (1, 8):
            photo = painted_leaf(side)
            photo[0, 0] = 255 - number, 255 - day, 255  # so that no file is another's copy
            save_photo(tmp_path / f"photos/2026-06-0{day}/{name}.png", photo)
    leafgauge.measure(tmp_path / "photos", colour_model, out=tmp_path / "out", workers=1)
    (tmp_path / "book.csv").write_text(BOOK, "utf-8")
    return tmp_path / "out"


@pytest.fixture
def saved(browser):
    """A tab for files on disk. A script error fails the test."""
    with browser.new_context() as context:
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        yield page
    assert not problems


def column(page, title, number):
    return page.locator(f"[aria-label='{title}'] td:nth-child({number})")


def press(page, selector):
    tab_to(page, selector)
    page.keyboard.press("Enter")


def expect_pictures(page, selector, count):
    expect(page.locator(selector)).to_have_count(count)
    page.locator(selector).last.scroll_into_view_if_needed()
    page.wait_for_function("one => document.querySelector(one).naturalWidth > 0", arg=selector)


def test_by_keyboard_from_a_field_book_to_a_plots_photos_and_back(page, out, tmp_path):
    (tmp_path / "book.csv").write_text(BOOK, "cp1252")
    with serving(out) as (_, address):
        page.goto(address)
        press(page, "#pages [data-page=trial]")
        expect(page.get_by_role("button", name="Choose a table")).to_be_visible()
        with page.expect_file_chooser() as chooser:
            press(page, ".choose-table")
        chooser.value.set_files(tmp_path / "book.csv")
        expect(page.locator(".problem").first).to_contain_text("book.csv can't be decoded")
        press(page, ".choices button")
        expect(column(page, "Ranking", 2)).to_have_text(["<img src=x>", "Müller"])
        expect(column(page, "Ranking", 4)).to_have_text(["63.00", "91.00"])
        press(page, "button[data-photos='Plot 1']")
        for day in (1, 8):
            expect_pictures(page, "dialog[open] img", 4)
            press(page, f"dialog[open] a[href$='0{day}%2F1_b.png']")
            wait_for_photo(page, f"2026-06-0{day}/1_b.png")
            with page.expect_request("**/api/review?*"):
                page.keyboard.press("x")
            press(page, "#pages [data-page=trial]")
        expect(page.locator("dialog[open]")).to_contain_text("2026-06-08, not counted")
        page.keyboard.press("Escape")
        expect(column(page, "Ranking", 2)).to_have_text(["Müller", "<img src=x>"])
        expect(column(page, "Ranking", 4)).to_have_text(["7.00", "63.00"])


def test_each_part_on_every_screen(page, out):
    with serving(out) as (_, address):
        page.goto(f"{address}#/trial")
        expect(page.get_by_role("button", name="Choose a table")).to_be_visible()
        page.evaluate(DROP, ["book.docx", "words"])
        expect(page.locator(".refusal").first).to_contain_text("book.docx is not a table")
        page.evaluate(DROP, ["book.csv", BOOK])
        page.locator("rect[data-photos='Plot 4']").click()
        expect(page.locator("dialog[open] figcaption").first).to_contain_text("4_a.png")
        page.keyboard.press("Escape")
        page.locator("#trial summary").first.click()
        page.get_by_label("A leaf is diseased above").select_text()
        page.keyboard.type("9,5")  # Firefox tells of no change to text that was not typed.
        page.get_by_label("A leaf is diseased above").press("Tab")
        expect(page.locator(".methods")).to_contain_text("severity above 9.5 %")
        check(page)
        page.get_by_text("Agreement with a rater").click()
        expect(page.locator("[data-part=agreement] .choose-table")).to_be_visible()  # It takes the drop.
        page.evaluate(DROP, ["raters.csv", "plot,date,Ann,Bo\n2,2026-06-01,9,12\n3,2026-06-01,1,4\n"])
        page.locator("[data-part=agreement] form summary").click()
        for rater in ("Ann", "Bo"):
            page.get_by_label(rater, exact=True).check()
            expect(page.locator("#trial-working")).to_be_empty()
        expect(column(page, "Each rater", 1)).to_have_text(["Ann", "Bo"])
        check(page)
        page.get_by_text("Area diagrams", exact=True).click()
        expect(column(page, "Leaves", 3)).to_have_text(["1.00", "9.00", "49.00"])
        check(page)


@pytest.mark.skipif(bool(FIREFOX), reason="its driver reports no downloads")
def test_a_downloaded_report_has_its_pictures_and_a_table_that_sorts(page, saved, out, tmp_path):
    with serving(out) as (_, address):
        page.goto(address)
        page.click("#downloads summary")
        with page.expect_download() as download:
            page.get_by_text("Report to send").click()
        download.value.save_as(tmp_path / "elsewhere/report.html")
    for folder in (out, tmp_path / "elsewhere"):
        saved.goto((folder / "report.html").as_uri())
        expect_pictures(saved, "#gallery img", 10)
    saved.get_by_label("View").select_option("table")
    saved.get_by_role("button", name="Severity (%)").click()
    expect(column(saved, "Photos", 2)).to_have_text(["1.0"] * 4 + ["9.0"] * 4 + ["49.0"] * 2)
    check(saved)


def test_a_trials_report_links_to_photos_sorts_and_prints_whole(saved, out, tmp_path):
    traits = "".join(f",trait{number}" for number in range(12))
    book = (
        "plot"
        + traits
        + "\n"
        + "".join(f"{plot}{traits.replace('trait', f'p{plot}v')}\n" for plot in range(1, 61))
    )
    (tmp_path / "book.csv").write_text(book)
    leafgauge.trial(out, tmp_path / "book.csv", out=tmp_path / "a trial #1")
    saved.goto((tmp_path / "a trial #1/report.html").as_uri())
    saved.locator("[data-photos='Plot 2']").first.click()
    expect_pictures(saved, "dialog img", 2)
    saved.keyboard.press("Escape")
    heading = saved.get_by_label("Ranking").get_by_role("button", name="AUDPC")
    for first in (["7.0", "63.0", "63.0", "175.0"], ["175.0", "63.0", "63.0", "7.0"]):
        heading.press("Enter")
        assert column(saved, "Ranking", 3).all_inner_texts()[:5] == [*first, "\u2013"]
    if not FIREFOX:  # which Playwright can't print with
        printed = "".join(
            sheet.get_textpage().get_text_bounded() for sheet in pypdfium2.PdfDocument(saved.pdf())
        )
        assert (printed.count("p60v11"), printed.count("p4v11")) == (2, 4)
        assert printed.count("trait11") > 3  # The three tables' heads are repeated on further pages.
        assert "The area under the disease progress stairs" in printed


def test_scores_are_ranked_with_a_separate_field_book(page, tmp_path):
    (tmp_path / "book.csv").write_text(BOOK, "utf-8")
    with serving(tmp_path / "new") as (_, address):
        page.goto(f"{address}#/trial")
        expect(page.get_by_role("button", name="Choose a table")).to_be_visible()
        page.evaluate(DROP, ["scores.csv", "plot,severity\n1,30\n2,5\n3,20\n4,7\n"])
        expect(page.get_by_text("Add the other")).to_be_visible()
        with page.expect_file_chooser() as chooser:
            press(page, ".choose-second")
        chooser.value.set_files(tmp_path / "book.csv")
        expect(column(page, "Ranking", 4)).to_have_text(["6.00", "25.00"])
        expect(page.locator("[name=source] :checked")).to_have_text("the scores in scores.csv")
        check(page)
        press(page, ".remove-second")
        expect(column(page, "Ranking", 2)).to_have_text(["2", "4", "3", "1"])
