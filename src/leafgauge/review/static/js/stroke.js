// One use of a tool. It shows at once, and is sent whole when it ends, so that no part of it is ever saved alone.

import { $ } from "./dom.js";
import { map, maskDrawn, toggleOverlay } from "./stage.js";
import { chosen } from "./toolbox.js";

const CLICK_REACH_PX = 12;

export class Stroke {
  constructor(editor, place) {
    const { tool, paint } = chosen;
    const screenPx = tool.sized ? +$("size").value : CLICK_REACH_PX;
    const width = Math.min(8000, screenPx / 2 ** map.getZoom());
    Object.assign(this, { editor, tool, paint, epoch: editor.epoch, name: editor.photo.name });
    this.edit = { tool: tool.id, class_id: paint.id, width, inside_leaves: $("inside").checked, points: [[place.lng, place.lat]] };
    const color = tool.id === "brush" ? paint.colour : "white";
    // A line from a point to itself shows as a dot.
    this.line = L.polyline([place, place], { color, weight: tool.sized ? screenPx : 3, opacity: 0.5, interactive: false, smoothFactor: 0 });
    if (tool.drags) this.line.addTo(map);
    toggleOverlay(true);
  }

  add(place) {
    if (!this.tool.drags) return;
    this.edit.points.push([place.lng, place.lat]);
    this.line.addLatLng(place);
  }

  async finish() {
    if (this.editor.photo?.name === this.name) await this.editor.send("edit", { edit: this.edit, class_name: this.paint.name }, this.epoch);
    await maskDrawn();
    this.abandon();
  }

  abandon() {
    this.line.remove();
  }
}
