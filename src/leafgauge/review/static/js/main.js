// Shows the page that the address names, and the frame around it.

import { request } from "./api.js";
import { $, element, toast } from "./dom.js";
import { showGallery } from "./gallery.js";
import { showImprove } from "./improve.js";
import { showStart } from "./start.js";
import { watchStatus } from "./status.js";
import { loadRun, store } from "./store.js";
import { showTrial } from "./trial.js";
import { editor, showViewer } from "./viewer.js";

const PAGES = { start: showStart, gallery: showGallery, viewer: showViewer, trial: showTrial, improve: showImprove };

function route() {
  const [, section, name] = location.hash.split("/");
  if (section === "trial") return ["trial", name];
  if (!store.run.results || section === "measure") return ["start"];
  if (section === "photo") return ["viewer", decodeURIComponent(name)];
  return [section === "improve" ? "improve" : "gallery"];
}

async function show() {
  const [page, name] = route();
  const isLeft = (id) => id !== page && !$(id).hidden;
  const losesFocus = Object.keys(PAGES).some(isLeft) && !document.activeElement.closest("header");
  for (const id in PAGES) $(id).hidden = id !== page;
  if (losesFocus) Object.assign($(page), { tabIndex: -1 }).focus({ preventScroll: true });
  for (const link of $("pages").children) link.ariaCurrent = link.dataset.page.includes(page) ? "page" : null;
  await editor.settled();
  await PAGES[page](name);
}

async function refresh() {
  await loadRun();
  const { folder, results } = store.run;
  document.title = `${folder} · leafgauge`;
  $("folder").textContent = results ? `${folder} · model ${results.model}` : folder;
  for (const part of document.querySelectorAll("[data-needs-results], #downloads")) part.hidden = !results;
  await show();
}

async function download(link) {
  toast("Preparing the file…");
  await editor.settled();
  const href = URL.createObjectURL(await (await request(link.href)).blob());
  element("a", { href, download: link.pathname.split("/").pop() }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

addEventListener("click", (event) => {
  if (!event.target.closest("summary")) $("downloads").open = false;
  const link = event.target.closest("[data-download]");
  if (!link) return;
  event.preventDefault(); // followed as a link, a refusal would be saved as the file
  download(link);
});
addEventListener("hashchange", show);
watchStatus(refresh);
