// From the mouse, fingers and keys to strokes.

import { $ } from "./dom.js";
import { map } from "./stage.js";
import { Stroke } from "./stroke.js";
import { chosen } from "./toolbox.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [STEP_PX, LONG_STEP_PX] = [4, 40];
const surface = $("map");
const ring = $("brush-ring");
const cursor = $("cursor");
let stroke;

function finish() {
  stroke?.finish();
  stroke = null;
}

function abandon() {
  stroke?.abandon();
  stroke = null;
}

export function listenForPainting(editor) {
  const begin = (place) => {
    abandon();
    if (chosen.tool.id !== "pan" && editor.photo) stroke = new Stroke(editor, place);
  };
  listenToPointers(begin);
  listenToCursor(begin);
  // A key that turns to another photo ends the stroke. This runs before the page is changed.
  addEventListener("hashchange", finish);
  $("size").oninput = sizeRing;
  sizeRing();
}

function listenToPointers(begin) {
  let pointer, panning, spaceHeld;
  for (const type of ["keydown", "keyup", "blur"]) {
    addEventListener(type, (event) => {
      if (event.key === " " || type === "blur") spaceHeld = type === "keydown";
    });
  }
  surface.oncontextmenu = (event) => event.preventDefault();
  surface.onpointerleave = () => (ring.hidden = true);
  surface.onpointerdown = (event) => {
    document.activeElement.blur(); // so that Space moves the photo, and presses no button
    if (!event.isPrimary) return abandon(); // a second finger, however late, makes it a pinch
    if (chosen.tool.id === "pan") return;
    surface.setPointerCapture((pointer = event.pointerId));
    if (spaceHeld || event.button) panning = event;
    else begin(map.mouseEventToLatLng(event));
  };
  surface.onpointermove = (event) => {
    ring.hidden = !chosen.tool.sized;
    place(ring, map.mouseEventToContainerPoint(event));
    if (event.pointerId !== pointer) return;
    stroke?.add(map.mouseEventToLatLng(event));
    if (!panning) return;
    map.panBy([panning.clientX - event.clientX, panning.clientY - event.clientY], { animate: false });
    panning = event;
  };
  surface.onpointerup = surface.onpointercancel = (event) => {
    if (event.type === "pointerup") finish();
    else abandon();
    pointer = panning = null;
  };
}

/** The cursor stands in for the mouse: arrows move it, and Enter puts the tool down and lifts it. */
function listenToCursor(begin) {
  let at;
  const moveTo = (point) => {
    const size = map.getSize();
    at = L.point(Math.min(Math.max(point.x, 0), size.x), Math.min(Math.max(point.y, 0), size.y));
    map.panBy(point.subtract(at), { animate: false }); // at the edge, it pushes the photo along
    for (const mark of [cursor, ring]) place(mark, at);
    ring.hidden = !chosen.tool.sized;
    stroke?.add(map.containerPointToLatLng(at));
  };
  cursor.onfocus = () => moveTo(at ?? map.getSize().divideBy(2));
  cursor.onblur = () => {
    abandon();
    ring.hidden = true;
  };
  cursor.onkeydown = (event) => {
    if (event.key in ARROWS) {
      const step = L.point(ARROWS[event.key]).multiplyBy(event.shiftKey ? LONG_STEP_PX : STEP_PX);
      if (chosen.tool.id === "pan") map.panBy(step.multiplyBy(5), { animate: false });
      else moveTo(at.add(step));
    } else if (event.key === "Enter" && !event.repeat) {
      if (stroke) finish();
      else begin(map.containerPointToLatLng(at));
      if (!chosen.tool.drags) finish();
    } else if (event.key === "Escape") {
      if (stroke) abandon();
      else cursor.blur();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  };
}

function place(mark, { x, y }) {
  Object.assign(mark.style, { left: `${x}px`, top: `${y}px` });
}

function sizeRing() {
  ring.style.width = ring.style.height = `${$("size").value}px`;
}

export function resizeBrush(factor) {
  $("size").value = Math.round($("size").value * factor);
  sizeRing();
}
