// The viewer's keys. Most press one of its buttons.

import { $, element } from "./dom.js";
import { resizeBrush } from "./painting.js";
import { TOOLS } from "./toolbox.js";

const press = (id) => () => $(id)?.click();
const SHORTCUTS = [
  ...TOOLS.map(({ id, key, label }) => ({ keys: [key], label, act: press(`tool-${id}`) })),
  { keys: [..."123456789"], shown: "1–9", label: "Class to paint", act: (key) => $("classes").children[key - 1]?.click() },
  { keys: ["[", ","], label: "Smaller brush", act: () => resizeBrush(0.8), repeats: true },
  { keys: ["]", "."], label: "Larger brush", act: () => resizeBrush(1.25), repeats: true },
  { keys: ["t"], label: "Teach, or leave teaching", act: () => $($("viewer").dataset.mode === "teach" ? "leave-teaching" : "teach").click() },
  { keys: ["k"], label: "Paint with the arrow keys and Enter", act: () => $("cursor").focus() },
  { keys: ["o"], label: "Overlay on or off", act: press("overlay") },
  { keys: ["+", "="], label: "Zoom in", act: press("zoom-in") },
  { keys: ["-"], label: "Zoom out", act: press("zoom-out") },
  { keys: ["0"], label: "Whole photo", act: press("fit") },
  { keys: [" "], shown: "Space", label: "Hold to move", act: () => {} },
  { keys: ["ctrl+z"], label: "Undo", act: press("undo"), repeats: true, inGallery: true },
  { keys: ["ctrl+y", "ctrl+shift+z"], label: "Redo", act: press("redo"), repeats: true },
  { keys: ["a"], label: "Accept, and go on", act: press("accept") },
  { keys: ["x"], label: "Exclude, or include", act: press("exclude") },
  { keys: ["arrowleft"], shown: "←", label: "Previous photo", act: press("previous") },
  { keys: ["arrowright"], shown: "→", label: "Next photo", act: press("next") },
  { keys: ["escape"], shown: "Esc", label: "Back to the gallery", act: () => (location.hash = "#/") },
  { keys: ["?"], label: "This list", act: press("show-keys") },
];

/** A control that has the focus keeps the keys that work it. */
function isForControl({ target, key }) {
  if (target.matches("input[type=range]")) return key.startsWith("Arrow");
  if (target.matches("button, summary, input[type=checkbox]")) return key === " ";
  return target.matches("input, select, textarea");
}

export function listenForKeys() {
  // After a click of the mouse, Space is for moving the photo, and not for pressing that button again.
  $("viewer").addEventListener("click", ({ detail, target }) => detail && target.closest("button")?.blur());
  addEventListener("keydown", (event) => {
    if (document.querySelector("dialog[open]") || event.altKey || isForControl(event)) return;
    const held = event.ctrlKey || event.metaKey ? `ctrl+${event.shiftKey ? "shift+" : ""}` : "";
    const key = held + event.key.toLowerCase();
    const shortcut = SHORTCUTS.find(({ keys }) => keys.includes(key));
    if (!shortcut || ($("viewer").hidden && ($("gallery").hidden || !shortcut.inGallery))) return;
    event.preventDefault();
    if (shortcut.repeats || !event.repeat) shortcut.act(key);
  });
  for (const { keys, shown, label } of SHORTCUTS) {
    $("key-list").append(element("dt", {}, element("kbd", {}, shown ?? keys[0].toUpperCase())), element("dd", {}, label));
  }
  $("show-keys").onclick = () => $("keys").showModal();
}
