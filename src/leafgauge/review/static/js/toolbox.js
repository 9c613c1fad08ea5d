// The choice of tool, class and brush size.

import { $, capitalised, element, icon, words } from "./dom.js";
import { map } from "./stage.js";

export const TOOLS = [
  { id: "pan", key: "v", label: "Move", hint: "Drag to move, and scroll or pinch to zoom." },
  { id: "brush", key: "b", label: "Brush", drags: true, sized: true, hint: "Paint the chosen class. Hold Space to move." },
  { id: "eraser", key: "e", label: "Eraser", drags: true, sized: true, hint: "Rub out lesions or, with “Healthy leaf” chosen, the leaf." },
  { id: "fill", key: "f", label: "Fill", hint: "Click an area to give it the chosen class." },
  { id: "remove_lesion", key: "r", label: "Remove lesion", hint: "Click a lesion that isn't one." },
  { id: "remove_leaf", key: "d", label: "Remove leaf", needsLeaf: true, hint: "Click a leaf that shouldn't count." },
  { id: "split", key: "s", label: "Split leaves", drags: true, needsLeaf: true, hint: "Draw right across, where two leaves meet." },
  { id: "merge", key: "m", label: "Merge leaves", drags: true, needsLeaf: true, hint: "Draw across the pieces that are one leaf." },
];

export const chosen = { tool: TOOLS[0], paint: null };
let offered;

export function offerTools(results) {
  if (offered === results) return;
  offered = results;
  const tools = TOOLS.filter((tool) => results.has_leaf || !tool.needsLeaf);
  $("tools").replaceChildren(...tools.map(toolButton));
  $("classes").replaceChildren(...results.classes.map(classButton));
  $("inside-label").hidden = !results.has_leaf;
  chooseTool(tools.includes(chosen.tool) ? chosen.tool : tools[0]);
  chooseClass(results.classes[results.has_leaf ? 1 : 0]);
}

/** Starts from the photo's own disease, unless leaves are being painted. */
export function suggestClass(disease) {
  const paint = offered.classes.find(({ name }) => name === disease);
  if (paint && chosen.paint.name !== "leaf") chooseClass(paint);
}

function toolButton(tool) {
  const title = `${tool.label} (${tool.key.toUpperCase()})`;
  return element("button", { id: `tool-${tool.id}`, title, onclick: () => chooseTool(tool) }, icon(tool.id), element("span", {}, tool.label));
}

function classButton(paint) {
  const swatch = element("i");
  swatch.style.background = paint.colour;
  const onclick = () => {
    chooseClass(paint);
    if (!chosen.tool.sized && chosen.tool.id !== "fill") $("tool-brush").click();
  };
  const name = element("span", {}, paint.name === "leaf" ? "Healthy leaf" : capitalised(words(paint.name)));
  return element("button", { id: `class-${paint.id}`, onclick }, swatch, name, paint.id < 10 ? element("kbd", {}, paint.id) : "");
}

function chooseTool(tool) {
  chosen.tool = tool;
  press("tools", `tool-${tool.id}`);
  $("hint").textContent = tool.hint;
  $("map").dataset.tool = tool.id;
  $("brush-ring").hidden = true;
  map.dragging[tool.id === "pan" ? "enable" : "disable"]();
}

function chooseClass(paint) {
  chosen.paint = paint;
  press("classes", `class-${paint.id}`);
}

function press(group, id) {
  for (const button of $(group).children) button.ariaPressed = button.id === id;
}
