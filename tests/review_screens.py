"""What must hold on every screen, on a laptop, a tablet and a phone."""

from axe_playwright_python.sync_playwright import Axe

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
        assert (misplaced := page.evaluate(MISPLACED)) == [], (page.url, width, misplaced)
        if width != 768:  # axe-core is slow, and the tablet has nothing that both others lack
            faults = Axe().run(page).response["violations"]
            serious = {
                fault["id"]: [node["target"] for node in fault["nodes"]]
                for fault in faults
                if fault["impact"] in ("serious", "critical")
            }
            assert serious == {}, (page.url, width, serious)
