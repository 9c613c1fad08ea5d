// Finding the pixels in a millimetre, from a line drawn along a ruler in one of the photos.

import { request, url } from "./api.js";
import { $, element, showingProblemIn } from "./dom.js";

const SHORTEST_PX = 20; // on a shorter line, a slip of one pixel is over 10 % of every area
const MOST_OFFERED = 1000;
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const [view, sheet] = [$("ruler-view"), $("ruler-sheet")];
const handles = [...sheet.querySelectorAll(".end")];
let size; // of the photo, which may be shown reduced
let ends; // in the photo's pixels
let isPlaced; // by the user: the line that is shown at first measures nothing
let dragged; // which end
let lastMoved = 0;

export async function drawRuler(names, use) {
  $("ruler-search").oninput = () => offer(names);
  $("ruler-form").onsubmit = (event) => {
    event.preventDefault();
    use(pixelsPerMm().toPrecision(5));
    $("ruler").close();
  };
  $("ruler").showModal();
  await offer(names);
}

async function offer(names) {
  const [before, search] = [$("ruler-photo").value, $("ruler-search").value.trim().toLowerCase()];
  const found = names.filter((name) => name.toLowerCase().includes(search)).slice(0, MOST_OFFERED);
  if (!found.length) return;
  $("ruler-photo").replaceChildren(...found.map((value) => element("option", { value, selected: value === before }, value)));
  if ($("ruler-photo").value !== before) await load();
}

function load() {
  const name = $("ruler-photo").value;
  sheet.hidden = true;
  size = isPlaced = undefined;
  showResult();
  return showingProblemIn("ruler-problem", async () => {
    const response = await request(url("preview", { name }));
    const picture = await response.blob();
    if (name !== $("ruler-photo").value) return;
    URL.revokeObjectURL($("ruler-image").src);
    $("ruler-image").src = URL.createObjectURL(picture);
    size = ["Photo-Width", "Photo-Height"].map((header) => +response.headers.get(header));
    ends = [0.3, 0.7].map((share) => [Math.round(share * size[0]), Math.round(size[1] / 2)]);
    sheet.hidden = false;
    magnify();
    draw();
  });
}

function magnify() {
  if (!size) return;
  const scale = Math.min(view.offsetWidth / size[0], view.offsetHeight / size[1]) * $("ruler-zoom").value;
  const [width, height] = size.map((side) => Math.floor(side * scale));
  Object.assign(sheet.style, { width: `${width}px`, height: `${height}px` });
  const [x, y] = ends[lastMoved];
  view.scrollTo(x * scale - view.clientWidth / 2, y * scale - view.clientHeight / 2);
}

function move(end, point) {
  ends[end] = point.map((value, axis) => Math.min(Math.max(value, 0), size[axis]));
  [isPlaced, lastMoved] = [true, end];
  draw();
}

function draw() {
  ends.forEach((point, end) => {
    const [left, top] = point.map((value, axis) => `${(100 * value) / size[axis]}%`);
    Object.assign(handles[end].style, { left, top });
    for (const line of sheet.querySelectorAll("line")) {
      line.setAttribute(`x${end + 1}`, left);
      line.setAttribute(`y${end + 1}`, top);
    }
  });
  showResult();
}

const lengthPx = () => Math.hypot(ends[1][0] - ends[0][0], ends[1][1] - ends[0][1]);
const pixelsPerMm = () => lengthPx() / ($("ruler-length").value.replace(",", ".") * $("ruler-unit").value);

function showResult() {
  const lacking = whatIsLacking();
  $("ruler-use").disabled = Boolean(lacking);
  $("ruler-result").value = lacking ?? `${Math.round(lengthPx())} pixels: ${pixelsPerMm().toPrecision(4)} in a millimetre`;
}

function whatIsLacking() {
  if (!isPlaced) return "Draw the line first.";
  if (lengthPx() < SHORTEST_PX) return "Draw a longer line.";
  const isNumber = /^\s*\d+(\.\d+|,\d{1,2})?\s*$/.test($("ruler-length").value) && Number.isFinite(pixelsPerMm());
  return isNumber ? undefined : "Type its length, as a plain number.";
}

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = sheet.getBoundingClientRect();
  return [((clientX - left) / width) * size[0], ((clientY - top) / height) * size[1]];
}

sheet.onpointerdown = (event) => {
  if (!event.isPrimary || event.button) return;
  const held = handles.indexOf(event.target);
  // A new line starts only once the pointer moves, so that a stray click leaves the old one.
  dragged = { end: held < 0 ? 1 : held, from: held < 0 && pointOf(event), before: [[...ends], isPlaced] };
  sheet.setPointerCapture(event.pointerId);
};
sheet.onpointermove = (event) => {
  if (!dragged || !event.isPrimary) return;
  if (dragged.from) ends[0] = dragged.from;
  move(dragged.end, pointOf(event));
};
sheet.onpointerup = () => (dragged = undefined);
sheet.onpointercancel = () => {
  if (!dragged) return;
  [ends, isPlaced] = dragged.before; // two fingers are moving the photo
  dragged = undefined;
  draw();
};
handles.forEach((handle, end) => {
  handle.onkeydown = (event) => {
    if (!STEPS[event.key]) return;
    event.preventDefault();
    const stride = event.shiftKey ? Math.ceil(Math.max(...size) / 50) : 1;
    move(end, ends[end].map((value, axis) => value + stride * STEPS[event.key][axis]));
    handle.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
});
$("ruler-photo").onchange = load;
$("ruler-zoom").oninput = magnify;
new ResizeObserver(magnify).observe(view, { box: "border-box" });
$("ruler-form").oninput = showResult;
