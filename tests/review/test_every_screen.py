"""What holds on every screen, on a laptop, a tablet and a phone."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from review_browser import serving, wait_for_photo

SIZES = [(1366, 768), (768, 1024), (390, 844)]

# Controls that leave the screen sideways, cover one another, or take clicks but not the keyboard's focus.
MISPLACED = """() => {
    const scope = [...document.querySelectorAll("dialog[open], details[open] > .menu")].pop() ?? document;
    const name = (one) => one.id || one.ariaLabel || one.textContent.trim().slice(0, 30);
    const shown = (selector) => [...scope.querySelectorAll(selector)].filter((one) => one.checkVisibility());
    const scrollerOf = (one) => {
        while ((one = one.parentElement) && !/auto|scroll/.test(getComputedStyle(one).overflowY));
        return one;
    };
    const CONTROLS = "a[href], button, input, select, summary";
    const controls = shown(CONTROLS).map((one) => [one, one.getBoundingClientRect(), scrollerOf(one)]);
    const isInFlow = (one) => !one.closest("#go");  // the bar with Measure lies over what scrolls by
    const problems = shown("*")
        .filter((one) => one.onclick && !one.closest(CONTROLS) && one.tabIndex < 0)
        .map((one) => `${name(one)} needs a pointer`);
    controls.forEach(([one, a, scroller], index) => {
        const hasOwnScroll = scroller && !scroller.matches("main, dialog");
        if (!hasOwnScroll && (a.left < 0 || a.right > innerWidth)) problems.push(`${name(one)} is cut off`);
        for (const [other, b, otherScroller] of controls.slice(0, index)) {
            const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
            const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
            const isComparable = scroller === otherScroller && isInFlow(one) && isInFlow(other);
            if (isComparable && across > 2 && down > 2) problems.push(`${name(one)} covers ${name(other)}`);
        }
    });
    return problems;
}"""


def check(page):
    for width, height in SIZES:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(MISPLACED) == [], (page.url, width)
        if width != 768:  # axe-core is slow, and the tablet has nothing that both others lack
            faults = Axe().run(page).response["violations"]
            serious = {
                fault["id"]: [node["target"] for node in fault["nodes"]]
                for fault in faults
                if fault["impact"] in ("serious", "critical")
            }
            assert serious == {}, (page.url, width)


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
        page.get_by_text("More choices").click()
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
        for link in page.locator("#pages a").all():
            link.press("Enter")
            expect(link).to_have_attribute("aria-current", "page")
            page.evaluate("fetch('api/run').then((answer) => answer.text())")  # after the screen's own data
            check(page)
        page.locator("#downloads summary").press("Enter")
        check(page)
