// The choice of tool, class and brush size.

import { $, capitalised, element, icon, words } from "./dom.js";
import { map } from "./stage.js";

export const TOOLS = [
  { id: "pan", key: "v", label: "Move", hint: "Drag to move, and scroll or pinch to zoom." },
  { id: "brush", key: "b", label: "Brush", drags: true, sized: true, paints: true, hint: "Paint the chosen class. Hold Space to move." },
  { id: "eraser", key: "e", label: "Eraser", drags: true, sized: true, paints: true, hint: "Rub out lesions or, with “Healthy leaf” chosen, the leaf." },
  { id: "fill", key: "f", label: "Fill", paints: true, hint: "Click an area to give it the chosen class." },
  { id: "alike", key: "l", label: "Spots like this", paints: true, hint: "Click a spot, to give the chosen class to all that look like it." },
  { id: "remove_lesion", key: "r", label: "Remove lesion", hint: "Click a lesion that isn't one." },
  { id: "remove_leaf", key: "d", label: "Remove leaf", needsLeaf: true, hint: "Click a leaf that shouldn't count." },
  { id: "split", key: "s", label: "Split leaves", drags: true, needsLeaf: true, hint: "Draw right across, where two leaves meet." },
  { id: "merge", key: "m", label: "Merge leaves", drags: true, needsLeaf: true, hint: "Draw across the pieces that are one leaf." },
];

export const chosen = { tool: TOOLS[0], paint: null };
let tools = [];
let classes = [];

/** `first` is taken up if these tools are new, and otherwise the chosen one stays. */
export function offerTools(offered, first = "pan") {
  if (JSON.stringify(offered) === JSON.stringify(tools)) return;
  tools = offered;
  $("tools").replaceChildren(...tools.map(toolButton));
  chooseTool(tools.find(({ id }) => id === first));
}

export function offerClasses(offered) {
  if (JSON.stringify(offered) === JSON.stringify(classes)) return;
  classes = offered;
  $("classes").replaceChildren(...classes.map(classButton));
  const isDisease = ({ id, name }) => id > 0 && name !== "leaf";
  chooseClass(classes.find(({ name }) => name === chosen.paint?.name) ?? classes.find(isDisease));
}

export function chooseClassNamed(wanted) {
  const paint = classes.find(({ name }) => name === wanted);
  if (paint) chooseClass(paint);
}

function toolButton(tool) {
  const title = `${tool.label} (${tool.key.toUpperCase()})`;
  return element("button", { id: `tool-${tool.id}`, title, onclick: () => chooseTool(tool) }, icon(tool.id), element("span", {}, tool.label));
}

function classButton(paint, index) {
  const swatch = element("i");
  swatch.style.background = paint.colour;
  const onclick = () => {
    chooseClass(paint);
    if (!chosen.tool.paints) $("tool-brush").click();
  };
  const name = element("span", {}, paint.name === "leaf" ? "Healthy leaf" : capitalised(words(paint.name)));
  return element("button", { id: `class-${paint.id}`, onclick }, swatch, name, index < 9 ? element("kbd", {}, index + 1) : "");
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
