// One photo: its figures, its review, and the way to the next.

import { get, post } from "./api.js";
import { $, badge, capitalised, diagnosis, element, note, percent, showText, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { loadListing } from "./listing.js";
import { listenForPainting } from "./painting.js";
import { listenForKeys } from "./shortcuts.js";
import { showLeafNumbers, showMask, showPhoto } from "./stage.js";
import { photoLink, store } from "./store.js";
import { offerTools, suggestClass } from "./toolbox.js";

export const editor = new Editor(draw, showSaving);
let wanted, listedFor, measured, previous, next;

export async function showViewer(name) {
  const { results } = store.run;
  if (listedFor === results.id && editor.photo?.name === name && wanted === name) return editor.reload();
  wanted = name;
  if (!editor.failed) showText("toast", ""); // it was about the last photo
  editor.photo = null;
  delete $("stage").dataset.shown;
  if (listedFor !== results.id) await loadListing();
  listedFor = results.id;
  offerTools(results);
  showPosition(name);
  const photo = await get("photo", { name }).catch((error) => error);
  if (wanted !== name) return;
  const failed = photo instanceof Error;
  $("photo-name").textContent = name;
  showText("stage-message", failed ? photo.message : "");
  for (const id of ["tools", "figures", "paints", "verdict"]) $(id).inert = failed;
  for (const id of ["photo-review", "percent", "diagnosis", "notes", "leaves"]) $(id).replaceChildren();
  if (failed) return;
  Object.assign(editor, { photo, failed: false });
  suggestClass(photo.disease);
  measured = null;
  const shown = draw();
  showSaving();
  await shown;
  if (wanted !== name) return;
  $("stage").dataset.shown = name;
  await post("prepare", { name, next });
}

function showPosition(name) {
  const { listed } = store;
  const at = listed.findIndex((photo) => photo.name === name);
  [previous, next] = [listed[at - 1]?.name, listed[at + 1]?.name];
  $("position").textContent = at < 0 ? "" : `${(at + 1).toLocaleString("en")} of ${listed.length.toLocaleString("en")}`;
  $("previous").disabled = !previous;
  $("next").disabled = !next;
}

function draw() {
  const { photo } = editor;
  const { results } = store.run;
  const before = measured;
  [measured] = photo.version.split("-");
  const shown = measured === before ? showMask(photo.version) : showPhoto(photo);
  $("photo-review").replaceChildren(badge(photo.review));
  $("quantity").textContent = capitalised(results.quantity);
  $("percent").textContent = percent(photo.percent);
  $("diagnosis").textContent = diagnosis(photo);
  const facts = photo.facts.map((fact) => element("p", { className: "fact muted" }, fact));
  $("notes").replaceChildren(...photo.notes.map(note), ...facts);
  $("undo").disabled = !photo.can_undo;
  $("redo").disabled = !photo.can_redo;
  $("reset").disabled = !photo.can_reset;
  $("accept").querySelector("span").textContent = photo.review === "corrected" ? "Done" : "Accept";
  $("accept").disabled = photo.review === "excluded";
  $("exclude").querySelector("span").textContent = photo.review === "excluded" ? "Include" : "Exclude";
  if (results.has_leaf) showLeaves(photo);
  return shown;
}

async function showLeaves(photo) {
  const found = await get("leaves", { name: photo.name }).catch(() => []);
  if (editor.photo !== photo) return;
  const leaves = found.length > 1 ? found : [];
  const cell = (text) => element("td", {}, text);
  showLeafNumbers(leaves);
  $("leaves").replaceChildren(...leaves.map((leaf) => element("tr", {}, cell(`Leaf ${leaf.leaf}`), cell(percent(leaf.percent)))));
}

function showSaving() {
  const saved = editor.photo?.review ? "All changes saved" : "";
  $("saved").textContent = editor.pending ? "Saving…" : editor.failed ? "Last change not saved" : saved;
  if (editor.pending) $("undo").disabled = $("redo").disabled = false; // keys may be ahead of the server
  $("saved").className = editor.failed ? "warning" : "muted";
}

const review = (action) => editor.send("review", { action });
const go = (name) => (location.hash = photoLink(name));

async function decide(action) {
  // Not before the mask is on the screen: nobody has looked at it yet.
  if (!$("stage").dataset.shown || !(await review(action)) || action === "include") return;
  if (next) return go(next);
  toast("That was the last photo in the list.");
  location.hash = "#/";
}

for (const action of ["undo", "redo", "reset"]) $(action).onclick = () => review(action);
$("accept").onclick = () => decide("accept");
$("exclude").onclick = () => decide(editor.photo?.review === "excluded" ? "include" : "exclude");
$("previous").onclick = () => go(previous);
$("next").onclick = () => go(next);
document.addEventListener("visibilitychange", () => document.hidden || editor.reload());
addEventListener("hashchange", () => location.hash.startsWith("#/photo/") || (wanted = null));
listenForPainting(editor);
listenForKeys();
