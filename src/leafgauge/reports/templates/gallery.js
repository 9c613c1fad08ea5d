// The photos of a run's report, as pictures or as a table. It follows report.js, whose functions it uses.

const PAGE_SIZES = { pictures: 60, table: 5000 };
const byId = (id) => document.getElementById(id);
const gallery = byId("gallery");
const words = JSON.parse(byId("words").textContent);
const { pictures } = JSON.parse(document.querySelector(".linked").textContent);
const inWords = (name) => name?.replaceAll("_", " ");
const flagTerm = (flag) => words.flags[flag] ?? [inWords(flag), ""];

const photos = JSON.parse(byId("photos").textContent).map(
  ([name, status, percent, code, grade, leaves, flags, doubts, message, review, leafArea, lesionArea, rating]) => {
    const disease = inWords(code);
    const titles = flags.map((flag) => flagTerm(flag)[0]);
    const groups = [
      status !== "ok" && `Status: ${words.statuses[status]}`,
      disease && `Disease: ${disease}`,
      grade && `Grade: ${grade}`,
      review && `Review: ${review}`,
      ...titles.map((title) => `Flag: ${title}`),
    ].filter(Boolean);
    // Flagged photos that nobody has looked at, then those with a message, and the excluded last.
    const urgency = review === "excluded" ? -1 : review ? 0 : status === "ok" && doubts.length ? 2 : message ? 1 : 0;
    const figures = { percent, rating, disease, grade, leaves, leafArea, lesionArea };
    return { name, status, ...figures, flags, flagWords: titles.join(", "), doubts, message, review, urgency, groups };
  },
);

// Photos without a number come last in both directions: missing is not zero.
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

/** A report in its folder links to the pictures there. One that was saved as one file holds them. */
function source(name, folder = gallery.dataset.folder) {
  if (!gallery.dataset.folder) return storedPicture(folder ? `/${folder}/${name}` : name, pictures);
  const path = name.split("/").map(encodeURIComponent).join("/");
  const src = `${folder}/${path}${folder === "overlays" ? ".jpg" : ".png"}`;
  return { src, href: src };
}

const rounded = (value) => value.toFixed(value > 0 && value < 0.1 ? 3 : 1);

function card(photo) {
  const facts = [photo.disease, photo.grade, photo.rating !== null && `class ${photo.rating}`, photo.leaves > 1 && `${photo.leaves} leaves`];
  const flags = photo.flags.map((flag) => {
    const [text, title] = flagTerm(flag);
    return element("div", { className: photo.doubts.includes(flag) ? "warning" : "muted", title }, text);
  });
  const caption = element(
    "figcaption",
    {},
    photo.percent !== null && element("b", {}, `${rounded(photo.percent)} %`),
    photo.name,
    element("div", { className: "muted" }, facts.filter(Boolean).join(", ")),
    element("div", { className: "review" }, photo.review),
    element("div", { className: "warning" }, photo.message),
    ...flags,
  );
  const wasRead = photo.status !== "error";
  const heatMap = wasRead && gallery.classList.contains("canopy") && source(photo.name, "heat_maps");
  return element(
    "figure",
    { className: `card ${photo.review}` },
    wasRead && picture(photo.name, source(photo.name)),
    heatMap?.src && picture(`Heat map of ${photo.name}`, heatMap, { className: "heat" }),
    caption,
  );
}

const headings = byId("listing").querySelector("[data-fields]");
const fields = headings.dataset.fields.split(" ");
const isUsed = fields.map((field) => photos.some((photo) => (photo[field] ?? "") !== ""));
isUsed.forEach((used, at) => (headings.cells[at].hidden = !used));

function tableRow(photo) {
  const cells = fields.map((field, at) => {
    const { className, hidden } = headings.cells[at];
    const value = photo[field];
    const text = !className ? value : value === null ? "–" : ["leaves", "rating"].includes(field) ? `${value}` : rounded(value);
    const opens = field === "name" && photo.status !== "error";
    const link = opens && element("button", { className: "link", onclick: () => showAlone(photo) }, text);
    return element("td", { className, hidden }, link || text);
  });
  return element("tr", {}, ...cells);
}

const showAlone = (photo) => showCards(document.querySelector(".report"), photo.name, [card(photo)]);

function show() {
  const view = byId("view").value;
  const first = page * PAGE_SIZES[view];
  const shown = chosen.slice(first, first + PAGE_SIZES[view]);
  byId("listing").hidden = view !== "table";
  for (const heading of headings.cells) heading.ariaSort = null;
  gallery.replaceChildren(...(view === "table" ? [] : shown.map(card)));
  byId("listing").querySelector("tbody").replaceChildren(...(view === "table" ? shown.map(tableRow) : []));
  byId("position").textContent = shown.length
    ? `${first + 1} to ${first + shown.length} of ${chosen.length}`
    : "No photo matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + shown.length >= chosen.length;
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
for (const id of ["view", "sort", "filter", "search"]) byId(id).addEventListener("input", choose);
byId("previous").addEventListener("click", () => turn(-1));
byId("next").addEventListener("click", () => turn(1));
choose();
