// One photo: its review, and the way to the next.

import { get, post, ServerError } from "./api.js";
import { correcting, showReview } from "./correcting.js";
import { $, showText, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { clearFigures } from "./figures.js";
import { loadListing, restoreOrder } from "./listing.js";
import { listenForPainting } from "./painting.js";
import { listenForKeys } from "./shortcuts.js";
import { showMask, showPhoto, showStrokes } from "./stage.js";
import { loadPhotos, photoLink, store } from "./store.js";
import { teaching } from "./teach.js";

export const editor = new Editor({ draw, onPending: showSaving, onChange: noteChange });
// A mode has its own routes, tools and panel. The rest of the viewer is the same in both.
const [CORRECTING, TEACHING] = [correcting(editor), teaching(editor)];
let mode = CORRECTING;
let wanted, listedFor, measured, previous, next, nextToReview;
// What was done since the user last chose a photo. A verdict turns the page, so Undo may have to turn it back.
let steps = [];
let turning = null;
let unseen; // the listing's entry for a photo on the screen that can't be opened
let leftByVerdict = false;
let isLossExplained = false;

export async function showViewer(name) {
  const { results } = store.run;
  const asked = location.hash.split("/")[3] === "teach" ? TEACHING : CORRECTING;
  if (listedFor === results.id && editor.photo?.name === name && wanted === name && mode === asked) return editor.reload();
  [wanted, mode, unseen] = [name, asked, null];
  if (turning?.name !== name) steps = [];
  if (!editor.failed) showText("toast", ""); // it was about the last photo
  Object.assign(editor, { photo: null, routes: mode.routes });
  delete $("stage").dataset.shown;
  $("viewer").dataset.mode = mode.id;
  $("photo-name").textContent = $("photo-name").title = name;
  clearFigures();
  showStrokes();
  mode.open(name);
  if (listedFor !== results.id) {
    await loadListing();
    restoreOrder(name);
  }
  listedFor = results.id;
  showPosition(name);
  const photo = await get(`${asked.routes}photo`, { name }).catch((error) => error);
  if (wanted !== name || mode !== asked) return;
  const failed = photo instanceof Error;
  showText("stage-message", failed ? photo.message : "");
  for (const part of $("viewer").querySelectorAll("[data-needs-photo]")) part.inert = failed;
  if (failed) {
    await loadPhotos(); // Its review may have changed since the list was made.
    if (wanted !== name || mode !== asked) return;
    unseen = store.photos.find((listed) => listed.name === name);
    showReview(unseen ?? {});
    return turned();
  }
  Object.assign(editor, { photo, failed: false });
  measured = null;
  const shown = draw();
  turned();
  await shown;
  if (wanted !== name || mode !== asked) return;
  $("stage").dataset.shown = name;
  post("prepare", { name, next }).catch(() => {}); // it only saves time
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
  mode.draw(photo); // first, since its classes decide how much room the photo has
  const shown = measured === before ? showMask(photo.version) : showPhoto(photo, mode.routes);
  showSaving();
  return shown;
}

function showSaving() {
  const { photo, pending, failed } = editor;
  $("saved").textContent = pending ? "Saving…" : failed ? "Last change not saved" : photo && mode.isSaved(photo) ? "All changes saved" : "";
  $("saved").className = failed ? "warning" : "muted";
  // Keys may be ahead of the server.
  $("undo").disabled = !(pending || failed || steps.length || photo?.can_undo);
  $("redo").disabled = !(pending || photo?.can_redo);
}

function noteChange({ action, amount }) {
  isLossExplained = false;
  const isSlide = amount !== undefined; // moves of the slider in a row are undone as one
  if (action !== "undo" && !(isSlide && steps.at(-1)?.isSlide)) steps.push({ name: editor.photo.name, isChange: true, isSlide });
}

const review = (action) => editor.send("review", { action });
const go = (name) => (location.hash = mode.link(name));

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

const explain = (error) => (error instanceof ServerError ? toast(error.message) : reportError(error));

// A key may come while the one before it is still turning the page.
let commands = Promise.resolve();
const inTurn = (command) => (commands = commands.then(() => editor.settled()).then(command).catch(explain));

// The address tells at once, whereas the screen waits until all is saved.
const hasLeft = (name) => decodeURIComponent(location.hash) !== decodeURIComponent(photoLink(name));

async function toggleUnseen(photo) {
  photo.review = await post("exclude-unseen", { name: photo.name, is_excluded: photo.review !== "excluded" });
  if (photo === unseen) showReview(photo);
}

function exclude() {
  const photo = mode === CORRECTING && unseen;
  if (!photo) return decideOnScreen(editor.photo?.review === "excluded" ? "include" : "exclude");
  inTurn(async () => {
    await toggleUnseen(photo);
    if (photo === unseen) steps.push({ name: photo.name, undo: () => toggleUnseen(photo) });
    showSaving();
  });
}

async function decide(action) {
  const [{ name }, stepsBefore] = [editor.photo, steps.length];
  if (!(await review(action)) || action === "include" || hasLeft(name)) return;
  if (steps.length === stepsBefore) steps.push({ name, isChange: false });
  if (nextToReview) return turnTo(nextToReview);
  toast("That was the last photo in the list.");
  leftByVerdict = true;
  location.hash = "#/";
}

function decideOnScreen(action) {
  const { shown } = $("stage").dataset; // nobody has looked at a mask that is not there yet
  inTurn(() => shown && mode === CORRECTING && editor.photo?.name === shown && decide(action));
}

async function undo() {
  if (editor.failed && !isLossExplained) {
    isLossExplained = true;
    return toast("Your last change was never saved, so there is nothing of it to undo.");
  }
  const step = steps.pop();
  if (!step && $("viewer").hidden) return;
  if (step && step.name !== wanted) await turnTo(step.name);
  await step?.undo?.();
  if (!step || step.isChange) await review("undo");
}

$("undo").onclick = () => inTurn(undo);
for (const action of ["redo", "reset"]) $(action).onclick = () => inTurn(() => review(action));
$("accept").onclick = () => decideOnScreen("accept");
$("exclude").onclick = exclude;
$("previous").onclick = () => go(previous);
$("next").onclick = () => go(next);
for (const type of ["visibilitychange", "focus"]) addEventListener(type, () => document.hidden || $("viewer").hidden || editor.reload());
addEventListener("hashchange", () => {
  if (location.hash.startsWith("#/photo/")) return;
  if (!leftByVerdict) steps = [];
  [wanted, leftByVerdict] = [null, false];
  turned();
});
listenForPainting(editor);
listenForKeys();
