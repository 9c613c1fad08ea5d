// Teaching: the viewer shows what a few strokes make of the photo, and of others, before any result changes.

import { get, url } from "./api.js";
import { $, capitalised, count, element, note, percent, showText, words } from "./dom.js";
import { showStrokes } from "./stage.js";
import { startJob } from "./status.js";
import { photoLink, store } from "./store.js";
import { chooseClassNamed, offerClasses, offerTools, TOOLS } from "./toolbox.js";

const STRIP_AFTER_MS = 700; // of quiet, so that the strip never holds up a stroke
const HINTS = {
  pan: TOOLS[0].hint,
  brush: "Dab or stroke a few examples of the chosen class.",
  eraser: "Touch a stroke to take it away.",
};
const tools = TOOLS.filter(({ id }) => id in HINTS).map((tool) => ({ ...tool, hint: HINTS[tool.id] }));
export const teachLink = (name) => `${photoLink(name)}/teach`;

/** Shows the button with this id if the model in use was taught here. */
export function offerWayBack(id) {
  const { earlier_model } = store.run.results;
  showText(id, earlier_model && `Back to ${earlier_model}`);
  $(id).onclick = () => startJob("teach/back");
}

let stripTimer, stripFor;

/** The viewer's mode for teaching. */
export function teaching(editor) {
  $("add-class").onclick = () => $("new-class").showModal();
  $("new-class").querySelector("form").onsubmit = async (event) => {
    if (event.submitter?.value === "cancel") return;
    const className = $("class-name").value;
    $("class-name").value = "";
    if (await editor.send("class", { class_name: className })) chooseClassNamed(editor.photo.added_class);
  };
  $("clear-strokes").onclick = () => editor.send("review", { action: "reset" });
  $("apply").onclick = () => editor.settled().then(() => startJob("teach/apply"));
  return {
    id: "teach",
    routes: "teach/",
    link: teachLink,
    open(name) {
      offerTools(tools, "brush");
      $("leave-teaching").href = photoLink(name);
      $("teach-percent").textContent = "…";
      showText("teach-step", "Looking at the photo…");
      for (const id of ["teach-before", "shares", "teach-notes"]) $(id).replaceChildren();
      for (const link of $("strip").children) link.ariaCurrent = link.hash === teachLink(name) ? "page" : null;
    },
    draw,
    isSaved: (photo) => photo.stroked_photos > 0,
  };
}

function draw(photo) {
  const { results } = store.run;
  offerClasses(photo.classes);
  const colourOf = (stroke) => photo.classes.find(({ name }) => name === stroke.class_name).colour;
  showStrokes(photo.strokes.map((stroke) => ({ ...stroke, colour: colourOf(stroke) })), photo);
  $("teach-quantity").textContent = capitalised(results.quantity);
  $("teach-percent").textContent = percent(photo.percent);
  $("teach-before").textContent = photo.is_taught ? `was ${percent(photo.percent_before)}` : "";
  const shares = photo.shares.length > 1 ? photo.shares : [];
  const cell = (text) => element("td", {}, text);
  $("shares").replaceChildren(...shares.map(([name, share]) => element("tr", {}, cell(capitalised(words(name))), cell(percent(share)))));
  const next = `Strokes on ${count(photo.stroked_photos, "photo")}. Add more where it is wrong, here or on other photos.`;
  showText("teach-step", photo.stroked_photos ? next : "Stroke a few lesions and some healthy tissue. The whole photo follows.");
  $("teach-notes").replaceChildren(...photo.notes.map(note));
  $("apply").disabled = store.busy || !photo.can_apply;
  $("clear-strokes").disabled = !photo.strokes.length;
  offerWayBack("go-back");
  if (stripFor === photo.lesson) return;
  stripFor = photo.lesson;
  clearTimeout(stripTimer);
  if (photo.is_taught) stripTimer = setTimeout(showStrip, STRIP_AFTER_MS, photo);
  else $("strip").replaceChildren();
}

async function showStrip({ lesson }) {
  const names = await get("teach/strip").catch(() => []);
  const links = [];
  // One at a time, and no more once a newer stroke has come.
  for (const other of names) {
    if (stripFor !== lesson) return;
    if (!$("strip").checkVisibility()) return void (stripFor = null);
    const picture = element("img", { src: url("teach/thumbnail", { name: other, lesson }), alt: other });
    if (!(await picture.decode().then(() => true, () => false)) || stripFor !== lesson) continue;
    const link = element("a", { href: teachLink(other), title: other }, picture);
    const old = $("strip").children[links.push(link) - 1];
    if (old) old.replaceWith(link);
    else $("strip").append(link);
  }
  if (stripFor === lesson) $("strip").replaceChildren(...links);
}
