// What every report does: its tables sort and print whole, and its links open photos.

const UPRIGHT_PX = 690; // The width that both A4 and Letter can print.
const SIDEWAYS_PX = 940;
const SMALLEST_UPRIGHT_ZOOM = 0.8;
const LONG_CELL = 28; // A cell with more characters may wrap on paper.
const compareText = new Intl.Collator(undefined, { numeric: true }).compare;

// Text only ever goes in as text nodes, so no name can become markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** A picture that links to `href`, or the reason that there is none. A lazy one would be missing in print. */
function picture(name, { src, href }, properties = {}) {
  const absent = (reason) => element("p", { className: "absent" }, reason);
  if (!src) return absent("No picture: to stay small, this file holds only so many.");
  const image = element("img", { ...properties, alt: name, src });
  const shown = href ? element("a", { href }, image) : image;
  image.onerror = () => shown.replaceWith(absent("Its picture is in the results folder, which was not found."));
  return shown;
}

function sortBy(heading) {
  const table = heading.closest("table");
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const isNumber = heading.classList.contains("number");
  const rows = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[heading.cellIndex]?.textContent.trim() ?? "";
    const value = isNumber ? parseFloat(text.replaceAll(",", "")) : text;
    return { row, value, isMissing: isNumber ? Number.isNaN(value) : !text };
  });
  const compare = isNumber ? (a, b) => a - b : compareText;
  // Missing is not zero, so it comes last in both directions.
  rows.sort((a, b) => a.isMissing - b.isMissing || direction * compare(a.value, b.value) || 0);
  table.tBodies[0].replaceChildren(...rows.map(({ row }) => row));
}

const storedPicture = (name, pictures) => {
  const src = Object.hasOwn(pictures, name) ? pictures[name] : null;
  return { src, href: src?.startsWith("data:") ? null : src };
};
let pictureOf = storedPicture;

/** For a page that has pictures of its own: `find` gives a photo's name its `src` and `href`. */
export function findPicturesWith(find) {
  pictureOf = find;
}

export function showPhotos(report, group) {
  const { photos, pictures } = JSON.parse(report.querySelector(".linked").textContent);
  const cards = photos
    .filter(([, , groups]) => groups.includes(group))
    .sort(([a], [b]) => compareText(a, b))
    .map(([name, caption]) => {
      const words = element("figcaption", {}, name, element("div", { className: "muted" }, caption));
      return element("figure", { className: "card" }, picture(name, pictureOf(name, pictures), { loading: "lazy" }), words);
    });
  if (cards.length) showCards(report, group, cards);
}

function showCards(report, title, cards) {
  const dialog = report.querySelector("dialog.photos");
  dialog.ariaLabel = dialog.querySelector("h2").textContent = title;
  dialog.querySelector(".gallery").replaceChildren(...cards);
  dialog.showModal();
}

// A wide table is turned sideways and then shrunk, so that none of it is cut off.
function fitToPaper(table) {
  table.classList.add("printed");
  for (const cell of table.querySelectorAll("td")) cell.classList.toggle("long", cell.textContent.length > LONG_CELL);
  table.style.cssText = "width: min-content; zoom: 1";
  const width = table.offsetWidth;
  const isWide = width * SMALLEST_UPRIGHT_ZOOM > UPRIGHT_PX;
  if (isWide) table.closest("section")?.classList.add("sideways");
  table.style.cssText = `--print-zoom: ${Math.min(1, (isWide ? SIDEWAYS_PX : UPRIGHT_PX) / width)}`;
}

addEventListener("click", ({ target }) => {
  if (target.matches(".report .sort")) sortBy(target.parentElement);
  if (target.matches(".report [data-photos]")) showPhotos(target.closest(".report"), target.dataset.photos);
});
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll(".report details")) details.open = true;
  document.querySelectorAll(".report table").forEach(fitToPaper);
});
addEventListener("afterprint", () => {
  for (const table of document.querySelectorAll(".report table")) table.classList.remove("printed");
});
