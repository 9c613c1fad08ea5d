// The gallery. Cards are made as they scroll into view.

import { url } from "./api.js";
import { $, badge, count, element, percent, showText, words } from "./dom.js";
import { area, finding } from "./figures.js";
import { applyFilters, loadListing, reviewOf } from "./listing.js";
import { photoLink, store } from "./store.js";
import { offerWayBack } from "./teach.js";

const CARDS_AT_ONCE = 48;
const nearEnd = new IntersectionObserver(([end]) => end.isIntersecting && addCards(), { root: $("gallery"), rootMargin: "600px" });
let scrolled = 0;

export async function showGallery() {
  await loadListing();
  const { photos, run } = store;
  const readable = photos.filter((photo) => photo.status !== "error");
  const reviewed = readable.filter((photo) => photo.review).length;
  const failed = photos.length - readable.length;
  const parts = [count(photos.length, "photo"), failed && `${failed} could not be read`];
  $("gallery-summary").textContent = `${parts.filter(Boolean).join(", ")}. Each shows its ${run.results.quantity}.`;
  $("reviewed-count").textContent = `${reviewed.toLocaleString("en")} of ${readable.length.toLocaleString("en")} reviewed`;
  $("reviewed-share").value = reviewed / (readable.length || 1);
  $("review-first").textContent = reviewed ? "Carry on reviewing" : "Start reviewing";
  offerWayBack("undo-teaching");
  showText("caveat", run.results.caveat);
  const top = scrolled;
  list($("cards").children.length);
  $("gallery").scrollTop = top;
}

const firstToReview = () => store.listed.find((photo) => reviewOf(photo) === "none");

function list(atLeast = 0) {
  $("cards").replaceChildren();
  $("review-first").disabled = !firstToReview();
  addCards(Math.max(atLeast, CARDS_AT_ONCE));
}

function addCards(number = CARDS_AT_ONCE) {
  const shown = $("cards").children.length;
  $("cards").append(...store.listed.slice(shown, shown + number).map(card));
  $("cards-end").textContent = store.listed.length ? count(store.listed.length, "photo") : "No photo passes these filters.";
  nearEnd.disconnect();
  if (shown + number < store.listed.length) nearEnd.observe($("cards-end"));
}

function card(photo) {
  const missing = (text) => element("div", { className: "picture" }, text);
  const failed = photo.status === "error";
  const picture = failed
    ? missing("Can't be read")
    : element("img", {
        className: "picture",
        alt: "",
        loading: "lazy",
        src: url("thumbnail", { name: photo.name, revision: photo.revision }),
        onerror: () => picture.replaceWith(missing("Photo not found")),
      });
  const found = failed ? photo.message : finding(photo);
  const caption = element(
    "div",
    { className: "caption" },
    element("span", { title: photo.name }, photo.name),
    element("small", { className: "muted", title: found }, found),
    element("b", {}, photo.percent === null ? "" : percent(photo.percent)),
    photo.lesion_mm2 === null ? "" : element("small", { className: "area muted" }, `Lesions ${area(photo.lesion_mm2)}`),
    element("small", { className: "warning" }, photo.doubts.map(words).join(", ")),
  );
  const link = { className: `card ${photo.review}`, href: photoLink(photo.name) };
  return element("a", link, picture, photo.review && badge(photo.review), caption);
}

$("filters").onsubmit = (event) => event.preventDefault();
$("filters").oninput = () => {
  applyFilters();
  list();
};
$("gallery").onscroll = () => $("gallery").hidden || (scrolled = $("gallery").scrollTop);
$("review-first").onclick = () => (location.hash = photoLink(firstToReview().name));
