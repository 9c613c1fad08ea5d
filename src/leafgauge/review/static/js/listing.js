// The gallery's filters and order, which the viewer's next and previous follow.

import { $, capitalised, element, words } from "./dom.js";
import { loadPhotos, store } from "./store.js";

const form = $("filters");
const names = new Intl.Collator("en", { numeric: true });
const ORDERS = {
  doubt: () => 0, // as the server sends them
  most: (a, b) => (b.percent ?? -1) - (a.percent ?? -1),
  least: (a, b) => (a.percent ?? 101) - (b.percent ?? 101),
  name: (a, b) => names.compare(a.name, b.name),
};
const findings = ({ status, disease, grade }) => (status === "ok" ? [disease, grade].filter(Boolean) : [status]);
// A photo that can't be read has no mask to review.
export const reviewOf = ({ review, status }) => review || (status === "error" ? "unreadable" : "none");

export async function loadListing() {
  await loadPhotos();
  offer(form.finding, "Any finding", store.photos.flatMap(findings));
  offer(form.flag, "Any flag or none", store.photos.flatMap((photo) => photo.flags));
  for (const [field, value] of Object.entries(JSON.parse(sessionStorage.filters ?? "{}"))) {
    form[field].value = value;
    if (form[field].selectedIndex < 0) form[field].selectedIndex = 0;
  }
  applyFilters();
}

export function applyFilters() {
  const chosen = Object.fromEntries(new FormData(form));
  sessionStorage.filters = JSON.stringify(chosen);
  const search = chosen.search.trim().toLowerCase();
  const passes = (photo) =>
    photo.name.toLowerCase().includes(search) &&
    (!chosen.review || reviewOf(photo) === chosen.review) &&
    (!chosen.finding || findings(photo).includes(chosen.finding)) &&
    (!chosen.flag || photo.flags.includes(chosen.flag));
  store.listed = store.photos.filter(passes).sort(ORDERS[chosen.order]);
}

/** After a reload the viewer goes on through the same list, though its own reviews may have changed what passes. */
export function restoreOrder(name) {
  const [id, order] = JSON.parse(sessionStorage.order ?? "[]");
  if (id !== store.run.results.id || !order.includes(name)) return;
  const byName = new Map(store.photos.map((photo) => [photo.name, photo]));
  store.listed = order.flatMap((listed) => byName.get(listed) ?? []);
}

addEventListener("pagehide", () => {
  if (store.run?.results) sessionStorage.order = JSON.stringify([store.run.results.id, store.listed.map(({ name }) => name)]);
});

function offer(select, any, values) {
  const options = [...new Set(values)].sort().map((value) => element("option", { value }, capitalised(words(value))));
  select.replaceChildren(element("option", { value: "" }, any), ...options);
}
