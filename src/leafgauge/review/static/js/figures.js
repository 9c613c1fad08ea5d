// The viewer's figures: the photo's severity and areas, each leaf's, and the notes on them.

import { get } from "./api.js";
import { $, capitalised, diagnosis, element, note, percent } from "./dom.js";
import { showLeafNumbers } from "./stage.js";
import { store } from "./store.js";

const number = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, maximumFractionDigits: 0, roundingPriority: "morePrecision" });
export const area = (mm2) => `${number.format(mm2)} mm²`;

/** A disease that the model named after the review is not passed off as the reviewer's. */
export function finding(photo) {
  if (photo.status === "no_leaf" && photo.review === "corrected") return "No leaf left";
  return diagnosis(photo) + (photo.flags?.includes("disease_unchecked") ? " (name unchecked)" : "");
}

let wanted, isAsking;

export function clearFigures() {
  wanted = null;
  for (const id of ["percent", "diagnosis", "areas", "notes", "leaves"]) $(id).replaceChildren();
}

export async function showFigures(photo) {
  $("quantity").textContent = capitalised(store.run.results.quantity);
  $("percent").textContent = percent(photo.percent);
  $("diagnosis").textContent = finding(photo);
  wanted = photo;
  // The rest takes the server a while on a large photo, so quick strokes share one request.
  if (isAsking) return;
  isAsking = true;
  for (let asked; wanted && asked !== wanted; ) {
    asked = wanted;
    const details = await get("details", { name: asked.name }).catch(() => null);
    if (details && asked === wanted) showDetails({ ...asked, ...details });
  }
  isAsking = false;
}

function showDetails(photo) {
  const leaves = photo.leaves.length > 1 ? photo.leaves : [];
  const areas = { Lesions: photo.lesion_mm2, [leaves.length ? "Leaves" : "Leaf"]: photo.leaf_mm2 };
  const known = Object.entries(areas).flatMap(([what, mm2]) => (mm2 === null ? [] : [[what, area(mm2)]]));
  if (photo.scale_class !== null) known.push(["Rating class", photo.scale_class]);
  $("diagnosis").textContent = finding(photo);
  $("areas").replaceChildren(...known.map(([what, value]) => element("span", {}, `${what} `, element("b", {}, value))));
  $("notes").replaceChildren(...photo.notes.map(note), ...photo.facts.map((fact) => element("p", { className: "fact muted" }, fact)));
  $("leaves").replaceChildren(...leaves.map(leafRow));
  showLeafNumbers(leaves);
}

function leafRow(leaf) {
  const areas = leaf.leaf_mm2 === null ? [] : [`${number.format(leaf.lesion_mm2)} of ${area(leaf.leaf_mm2)}`];
  const rating = leaf.scale_class === null ? [] : [`class ${leaf.scale_class}`];
  return element("tr", {}, ...[`Leaf ${leaf.leaf}`, ...areas, percent(leaf.percent), ...rating].map((text) => element("td", {}, text)));
}
