"use strict";
const PAGE_SIZE = 60;
const byId = (id) => document.getElementById(id);
const gallery = byId("gallery");

const photos = JSON.parse(byId("photos").textContent).map(
  ([name, status, percent, disease, grade, leaves, flags, doubts, message, review]) => {
    const groups = [
      status !== "ok" && `status: ${status}`,
      disease && `disease: ${disease}`,
      grade && `grade: ${grade}`,
      review && `review: ${review}`,
      ...flags.map((flag) => `flag: ${flag}`),
    ];
    // Flagged photos that nobody has looked at, then those with a message, and the excluded last.
    const urgency = review === "excluded" ? -1 : review ? 0 : status === "ok" && doubts.length ? 2 : message ? 1 : 0;
    return { name, status, percent, disease, grade, leaves, flags, doubts, message, review, urgency, groups: groups.filter(Boolean) };
  },
);

// Photos without a number come last in both directions: missing is not zero.
const compareText = new Intl.Collator(undefined, { numeric: true }).compare;
const highest = (a, b) => (b.percent ?? -1) - (a.percent ?? -1);
const orders = {
  flagged: (a, b) => b.urgency - a.urgency || highest(a, b),
  highest,
  lowest: (a, b) => (a.percent ?? 101) - (b.percent ?? 101),
  name: (a, b) => compareText(a.name, b.name),
  disease: (a, b) => !a.disease - !b.disease || compareText(a.disease ?? "", b.disease ?? "") || highest(a, b),
};

let chosen = [];
let page = 0;

// Text only ever goes in as text nodes, so no name can become markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function picture(photo, folder, className = "") {
  const path = photo.name.split("/").map(encodeURIComponent).join("/");
  const href = `${folder}/${path}${folder === "overlays" ? ".jpg" : ".png"}`;
  return element("a", { href, target: "_blank" }, element("img", { className, loading: "lazy", alt: photo.name, src: href }));
}

function card(photo) {
  const noted = photo.flags.filter((flag) => !photo.doubts.includes(flag));
  const facts = [photo.disease, photo.grade, photo.leaves > 1 && `${photo.leaves} leaves`, ...noted].filter(Boolean);
  const digits = photo.percent > 0 && photo.percent < 0.1 ? 3 : 1;
  const caption = element(
    "figcaption",
    {},
    photo.percent !== null && element("b", {}, `${photo.percent.toFixed(digits)} %`),
    photo.name,
    element("div", { className: "muted" }, facts.join(", ")),
    element("div", { className: "review" }, photo.review),
    element("div", { className: "warning" }, [photo.message, photo.doubts.join(", ")].filter(Boolean).join(" ")),
  );
  const wasRead = photo.status !== "error";
  return element(
    "figure",
    { className: `card ${photo.review}` },
    wasRead && picture(photo, gallery.dataset.pictures),
    wasRead && gallery.classList.contains("canopy") && picture(photo, "heat_maps", "heat"),
    caption,
  );
}

function show() {
  const first = page * PAGE_SIZE;
  const shown = chosen.slice(first, first + PAGE_SIZE);
  gallery.replaceChildren(...shown.map(card));
  byId("position").textContent = shown.length
    ? `${first + 1} to ${first + shown.length} of ${chosen.length}`
    : "No photo matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_SIZE >= chosen.length;
}

function choose() {
  const searchable = (text) => text.normalize().toLowerCase();
  const group = byId("filter").value;
  const text = searchable(byId("search").value);
  chosen = photos.filter((photo) => (!group || photo.groups.includes(group)) && searchable(photo.name).includes(text));
  chosen.sort(orders[byId("sort").value]);
  page = 0;
  show();
}

function turn(pages) {
  page += pages;
  show();
  byId("photos-heading").scrollIntoView();
}

const groupSizes = new Map();
for (const group of photos.flatMap((photo) => photo.groups)) groupSizes.set(group, (groupSizes.get(group) ?? 0) + 1);
for (const group of [...groupSizes.keys()].sort()) {
  byId("filter").append(new Option(`${group} (${groupSizes.get(group)})`, group));
}
for (const id of ["sort", "filter", "search"]) byId(id).addEventListener("input", choose);
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
choose();
