// One photo: its review, and the way to the next.

import { get, post } from "./api.js";
import { $, badge, showText, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { clearFigures, showFigures } from "./figures.js";
import { loadListing, restoreOrder } from "./listing.js";
import { listenForPainting } from "./painting.js";
import { listenForKeys } from "./shortcuts.js";
import { showMask, showPhoto } from "./stage.js";
import { photoLink, store } from "./store.js";
import { offerTools, suggestClass } from "./toolbox.js";

export const editor = new Editor({ draw, onPending: showSaving, onChange: noteChange });
let wanted, listedFor, measured, previous, next, nextToReview;
// What was done since the user last chose a photo. A verdict turns the page, so Undo may have to turn it back.
let steps = [];
let turning = null;
let leftByVerdict = false;
let isLossExplained = false;

export async function showViewer(name) {
  const { results } = store.run;
  if (listedFor === results.id && editor.photo?.name === name && wanted === name) return editor.reload();
  wanted = name;
  if (turning?.name !== name) steps = [];
  if (!editor.failed) showText("toast", ""); // it was about the last photo
  editor.photo = null;
  delete $("stage").dataset.shown;
  if (listedFor !== results.id) {
    await loadListing();
    restoreOrder(name);
  }
  listedFor = results.id;
  offerTools(results);
  showPosition(name);
  const photo = await get("photo", { name }).catch((error) => error);
  if (wanted !== name) return;
  const failed = photo instanceof Error;
  $("photo-name").textContent = $("photo-name").title = name;
  showText("stage-message", failed ? photo.message : "");
  for (const part of $("viewer").querySelectorAll("[data-needs-photo]")) part.inert = failed;
  $("photo-review").replaceChildren();
  clearFigures();
  if (failed) return turned();
  Object.assign(editor, { photo, failed: false });
  suggestClass(photo.disease);
  measured = null;
  const shown = draw();
  showSaving();
  turned();
  await shown;
  if (wanted !== name) return;
  $("stage").dataset.shown = name;
  await post("prepare", { name, next });
}

function showPosition(name) {
  const { listed } = store;
  const at = listed.findIndex((photo) => photo.name === name);
  [previous, next] = [listed[at - 1]?.name, listed[at + 1]?.name];
  nextToReview = listed.find((photo, index) => index > at && photo.status !== "error")?.name;
  $("position").textContent = at < 0 ? "" : `${(at + 1).toLocaleString("en")} of ${listed.length.toLocaleString("en")}`;
  $("previous").disabled = !previous;
  $("next").disabled = !next;
}

function draw() {
  const { photo } = editor;
  const before = measured;
  [measured] = photo.version.split("-");
  const shown = measured === before ? showMask(photo.version) : showPhoto(photo);
  $("photo-review").replaceChildren(badge(photo.review));
  $("reset").disabled = !photo.can_reset;
  $("accept").querySelector("span").textContent = photo.review === "corrected" ? "Done" : "Accept";
  $("accept").disabled = photo.review === "excluded";
  $("exclude").querySelector("span").textContent = photo.review === "excluded" ? "Include" : "Exclude";
  showFigures(photo);
  showSaving();
  return shown;
}

function showSaving() {
  const { photo, pending, failed } = editor;
  $("saved").textContent = pending ? "Saving…" : failed ? "Last change not saved" : photo?.review ? "All changes saved" : "";
  $("saved").className = failed ? "warning" : "muted";
  // Keys may be ahead of the server.
  $("undo").disabled = !(pending || failed || steps.length || photo?.can_undo);
  $("redo").disabled = !(pending || photo?.can_redo);
}

function noteChange({ action }) {
  isLossExplained = false;
  if (action !== "undo") steps.push({ name: editor.photo.name, isChange: true });
}

const review = (action) => editor.send("review", { action });
const go = (name) => (location.hash = photoLink(name));

/** Goes to a photo and keeps the steps. Resolves once it can be changed. */
function turnTo(name) {
  return new Promise((done) => {
    turning = { name, done };
    go(name);
  });
}

function turned() {
  turning?.done();
  turning = null;
}

// A key may come while the one before it is still turning the page.
let commands = Promise.resolve();
const inTurn = (command) => (commands = commands.then(() => editor.settled()).then(command));

async function decide(action) {
  const [{ name }, stepsBefore] = [editor.photo, steps.length];
  if (!(await review(action)) || action === "include" || wanted !== name) return;
  if (steps.length === stepsBefore) steps.push({ name, isChange: false });
  if (nextToReview) return turnTo(nextToReview);
  toast("That was the last photo in the list.");
  leftByVerdict = true;
  location.hash = "#/";
}

function decideOnScreen(action) {
  const { shown } = $("stage").dataset; // nobody has looked at a mask that is not there yet
  inTurn(() => shown && editor.photo?.name === shown && decide(action));
}

async function undo() {
  if (editor.failed && !isLossExplained) {
    isLossExplained = true;
    return toast("Your last change was never saved, so there is nothing of it to undo.");
  }
  const step = steps.pop();
  if (!step && $("viewer").hidden) return;
  if (step && step.name !== wanted) await turnTo(step.name);
  if (!step || step.isChange) await review("undo");
}

$("undo").onclick = () => inTurn(undo);
for (const action of ["redo", "reset"]) $(action).onclick = () => inTurn(() => review(action));
$("accept").onclick = () => decideOnScreen("accept");
$("exclude").onclick = () => decideOnScreen(editor.photo?.review === "excluded" ? "include" : "exclude");
$("previous").onclick = () => go(previous);
$("next").onclick = () => go(next);
document.addEventListener("visibilitychange", () => document.hidden || editor.reload());
addEventListener("focus", () => editor.reload());
addEventListener("hashchange", () => {
  if (location.hash.startsWith("#/photo/")) return;
  if (!leftByVerdict) steps = [];
  [wanted, leftByVerdict] = [null, false];
  turned();
});
listenForPainting(editor);
listenForKeys();
