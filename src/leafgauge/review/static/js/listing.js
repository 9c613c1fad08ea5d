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
    (!chosen.review || (photo.review || "none") === chosen.review) &&
    (!chosen.finding || findings(photo).includes(chosen.finding)) &&
    (!chosen.flag || photo.flags.includes(chosen.flag));
  store.listed = store.photos.filter(passes).sort(ORDERS[chosen.order]);
}

function offer(select, any, values) {
  const options = [...new Set(values)].sort().map((value) => element("option", { value }, capitalised(words(value))));
  select.replaceChildren(element("option", { value: "" }, any), ...options);
}
