// From pointer movements to edits. A stroke shows at once, and is saved in parts while it is drawn.

import { $, toast } from "./dom.js";
import { map, maskDrawn, toggleOverlay } from "./stage.js";
import { store } from "./store.js";
import { chosen } from "./toolbox.js";

const SAVE_EVERY_MS = 300;
const CLICK_REACH_PX = 12;
const surface = $("map");
const ring = $("brush-ring");

class Stroke {
  unsent = [];
  sentAt = performance.now();

  constructor(editor, event) {
    const { tool, paint } = chosen;
    const screenPx = tool.sized ? +$("size").value : CLICK_REACH_PX;
    const width = Math.min(8000, screenPx / 2 ** map.getZoom());
    Object.assign(this, { editor, tool, id: crypto.randomUUID(), pointer: event.pointerId });
    this.before = editor.photo;
    this.edit = { tool: tool.id, class_id: paint.id, width, inside_leaves: $("inside").checked };
    const color = tool.id === "brush" ? paint.colour : "white";
    this.line = L.polyline([], { color, weight: tool.sized ? screenPx : 3, opacity: 0.5, interactive: false, smoothFactor: 0 });
    if (tool.drags) this.line.addTo(map);
    this.add(event);
    this.add(event); // a line from a point to itself shows as a dot
  }

  add(event) {
    const place = map.mouseEventToLatLng(event);
    this.unsent.push([place.lng, place.lat]);
    this.line.addLatLng(place);
    if (this.tool.sized && !this.editor.pending && performance.now() - this.sentAt > SAVE_EVERY_MS) this.send();
  }

  send() {
    const points = this.unsent;
    this.unsent = points.slice(-1);
    this.sentAt = performance.now();
    if (this.editor.photo?.name !== this.before.name) return false;
    return this.editor.send("edit", { stroke: this.id, edit: { ...this.edit, points } });
  }

  async finish() {
    const isSaved = await this.send();
    const { tool, class_id, inside_leaves } = this.edit;
    const isConfined = tool === "brush" && inside_leaves && class_id > 1 && store.run.results.has_leaf;
    if (isSaved && isConfined && this.editor.photo?.version === this.before.version) {
      toast("Nothing changed. To paint a lesion outside a leaf, untick “Keep lesions inside leaves”.");
    }
    await maskDrawn();
    this.line.remove();
  }
}

export function listenForPainting(editor) {
  let stroke, panning, spaceHeld;
  for (const type of ["keydown", "keyup", "blur"]) {
    addEventListener(type, (event) => {
      if (event.key === " " || type === "blur") spaceHeld = type === "keydown";
    });
  }
  const abandon = () => {
    stroke?.line.remove();
    stroke = panning = null;
  };
  surface.oncontextmenu = (event) => event.preventDefault();
  surface.onpointercancel = abandon;
  surface.onpointerleave = () => (ring.hidden = true);
  surface.onpointerdown = (event) => {
    if (!event.isPrimary) return abandon(); // a second finger: this is a pinch
    if (chosen.tool.id === "pan" || !editor.photo) return;
    surface.setPointerCapture(event.pointerId);
    if (spaceHeld || event.button) return void (panning = event);
    toggleOverlay(true);
    stroke = new Stroke(editor, event);
  };
  surface.onpointermove = (event) => {
    moveRing(event);
    if (panning) {
      map.panBy([panning.clientX - event.clientX, panning.clientY - event.clientY], { animate: false });
      panning = event;
    }
    if (stroke?.pointer === event.pointerId && stroke.tool.drags) stroke.add(event);
  };
  surface.onpointerup = () => {
    stroke?.finish();
    stroke = panning = null;
  };
  // A key that turns to another photo ends the stroke. This runs before the page is changed.
  addEventListener("hashchange", surface.onpointerup);
  $("size").oninput = sizeRing;
}

function moveRing(event) {
  const { x, y } = map.mouseEventToContainerPoint(event);
  ring.hidden = !chosen.tool.sized;
  Object.assign(ring.style, { left: `${x}px`, top: `${y}px` });
  sizeRing();
}

function sizeRing() {
  ring.style.width = ring.style.height = `${$("size").value}px`;
}

export function resizeBrush(factor) {
  $("size").value = Math.round($("size").value * factor);
  sizeRing();
}
