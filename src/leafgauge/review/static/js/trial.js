// The trial page. Each of its parts has a form, whose every change is kept at once and answered with a report.

import { findPicturesWith, showPhotos } from "/static/report/report.js";
import { get, post, request, ServerError, url } from "./api.js";
import { $, element } from "./dom.js";
import { photoLink } from "./store.js";
import { changeOf, fillForm } from "./trial_form.js";

const MOST_BUTTONS = 6; // More choices than these are offered as a list.
const sections = [...$("trial").querySelectorAll("section[data-part]")];
let shown, left;
let queue = Promise.resolve();
let waiting = 0;

export async function showTrial(name) {
  shown = sections.find((section) => section.dataset.part === name) ?? sections[0];
  for (const section of sections) section.hidden = section !== shown;
  for (const link of $("trial-parts").children) link.ariaCurrent = link.dataset.part === shown.dataset.part ? "page" : null;
  $("pages").querySelector("[data-page=trial]").hash = location.hash; // The way back from a photo is to this part.
  const place = left?.section === shown && left;
  left = null;
  await update(shown);
  if (!place || $("trial").hidden) return;
  $("trial").scrollTop = place.top;
  showPhotos(shown.querySelector(".report"), place.group);
}

/** Make a change and then show what comes of it, after any earlier change. Only the last is answered. */
function update(section, change) {
  waiting += 1;
  section.ariaBusy = "true";
  $("trial-working").textContent = "Working…";
  const work = async () => {
    try {
      await save(section, change);
      if (waiting === 1) show(section, await get(`trial/${section.dataset.part}`));
    } finally {
      waiting -= 1;
      if (!waiting) for (const each of sections) each.ariaBusy = null;
      if (!waiting) $("trial-working").textContent = "";
    }
  };
  return (queue = queue.then(work, work));
}

async function save(section, change) {
  const refusal = section.querySelector(".refusal");
  refusal.textContent = "";
  try {
    await change?.(`trial/${section.dataset.part}`);
  } catch (error) {
    if (!(error instanceof ServerError)) throw error;
    refusal.textContent = error.message;
  }
}

const choose = (section, options) => update(section, (path) => post(`${path}/choices`, options));

/** `place` is where on the form the files were chosen or dropped. */
function keepTable(section, files, place) {
  const route = place.closest(".second-table") ? "second-table" : "table";
  const [file, ...others] = files;
  return update(section, async (path) => {
    if (others.length) throw new ServerError(`Drop one table at a time, and not ${files.length} files.`);
    const body = await file.arrayBuffer().catch(() => {
      throw new ServerError(`${file.name} is a folder, or can't be opened. Drop the table's own file.`);
    });
    await request(url(`${path}/${route}`, { name: file.name }), { method: "PUT", body });
  });
}

function show(section, answer) {
  const part = (selector) => section.querySelector(selector);
  fillForm(part("form"), answer);
  part(".asking").hidden = !answer.problem;
  part(".problem").textContent = answer.problem ?? "";
  part(".sending").hidden = !answer.report;
  part(".report").innerHTML = answer.report ?? ""; // The server's templates have escaped all of the user's text.
  part(".choices")?.remove();
  const choices = element("div", { className: "choices fields" }, ...offered(section, answer.choices));
  part(answer.problem ? ".problem" : ".report .notes")?.after(choices);
}

function offered(section, choices) {
  const take = ({ options }) => {
    section.querySelector(".answer").focus({ preventScroll: true }); // The button is about to go.
    return choose(section, options);
  };
  if (choices.length <= MOST_BUTTONS) return choices.map((choice) => element("button", { onclick: () => take(choice) }, choice.label));
  const list = element("select", { ariaLabel: "Your answer" }, ...choices.map(({ label }) => new Option(label)));
  return [list, element("button", { className: "primary", onclick: () => take(choices[list.selectedIndex]) }, "Go on")];
}

for (const section of sections) {
  const form = section.querySelector("form");
  form.onsubmit = (event) => event.preventDefault();
  form.onchange = ({ target }) => {
    if (target.type !== "file") return choose(section, changeOf(form, target));
    if (target.files.length) keepTable(section, [...target.files], target);
    target.value = ""; // The same file may be chosen again once it is corrected.
  };
  for (const button of form.querySelectorAll(".choose-table, .choose-second")) {
    button.onclick = () => button.parentElement.querySelector("[type=file]").click();
  }
  form.querySelector(".remove-second")?.addEventListener("click", () => {
    form.querySelector(".choose-table").focus(); // The button is about to go.
    update(section, (path) => post(`${path}/remove-second-table`));
  });
  form.querySelector(".forget")?.addEventListener("click", () => update(section, (path) => post(`${path}/forget`)));
}

// A file that is dropped here is a table, and must not be taken for a photo.
$("trial").addEventListener("drop", (event) => {
  event.preventDefault();
  event.stopPropagation();
  const { files } = event.dataTransfer;
  if (files.length && shown.querySelector("[type=file]")) keepTable(shown, [...files], event.target);
});

findPicturesWith((name) => ({ src: url("thumbnail", { name, at: Date.now() }), href: photoLink(name) }));
// Back from correcting a photo, the user finds the others of its plot open again.
$("trial").addEventListener("click", ({ target }) => {
  const dialog = target.closest("a")?.closest("dialog");
  if (!dialog) return;
  left = { section: shown, top: $("trial").scrollTop, group: dialog.ariaLabel };
  dialog.close();
});
