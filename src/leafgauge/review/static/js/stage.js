// The zooming canvas: the photo, its mask and the leaves' numbers. Coordinates are photo pixels.

import { url } from "./api.js";
import { $, element } from "./dom.js";

// The server's tiles have twice this side, so they are sharp between zoom levels and on dense screens.
const TILE_SIDE = 512;
const [MIN_ZOOM, MAX_ZOOM] = [-11, 5];

export const map = L.map("map", {
  crs: L.extend({}, L.CRS.Simple, { transformation: new L.Transformation(1, 0, 1, 0) }),
  minZoom: MIN_ZOOM,
  maxZoom: MAX_ZOOM,
  zoomSnap: 0,
  wheelPxPerZoomLevel: 120,
  wheelDebounceTime: 20,
  zoomControl: false,
  attributionControl: false,
  doubleClickZoom: false,
  boxZoom: false,
  keyboard: false,
  fadeAnimation: false,
  tapHold: false,
  trackResize: false,
});

// Canvases, since a tile at the edge is cut short, and a mask's tile is redrawn without blinking.
const Tiles = L.GridLayer.extend({
  createTile(coords, done) {
    const canvas = element("canvas", { width: 2 * TILE_SIDE, height: 2 * TILE_SIDE, coords });
    this.paint(canvas).then(() => done(null, canvas));
    return canvas;
  },
  async paint(canvas) {
    const { x, y, z } = canvas.coords;
    const { route, name, version } = this.options;
    const image = (canvas.latest = element("img", { src: url(`${route}/${z + 1}/${x}/${y}`, { name, version }) }));
    const arrived = await image.decode().then(() => true, () => false);
    if (!arrived || canvas.latest !== image) return;
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    canvas.getContext("2d").drawImage(image, 0, 0);
  },
  repaint(version) {
    this.options.version = version;
    return Promise.all([...this.getContainer().querySelectorAll("canvas")].map((canvas) => this.paint(canvas)));
  },
});

let bounds, corner, mask, examples;
let layers = [];
let drawn = Promise.resolve();
const numbers = L.layerGroup();

/** Resolves once the photo and its mask are on the screen. */
export function showPhoto({ name, version, width, height }, routes) {
  for (const layer of [...layers, numbers.clearLayers()]) layer.remove();
  bounds = L.latLngBounds([0, 0], [height, width]);
  fit(false);
  const options = { name, version, bounds, tileSize: TILE_SIDE, minZoom: MIN_ZOOM, keepBuffer: 1, updateWhenZooming: false };
  mask = new Tiles({ ...options, route: `${routes}tile/mask`, className: "mask-layer", zIndex: 2 });
  layers = [new Tiles({ ...options, route: "tile/photo", zIndex: 1 }), mask];
  numbers.addTo(map);
  return Promise.all(layers.map((layer) => new Promise((done) => layer.once("load", done).addTo(map))));
}

export function showMask(version) {
  if (version !== mask.options.version) drawn = mask.repaint(version).then(() => ($("stage").dataset.drawn = version));
}

export const maskDrawn = () => drawn;

/** Strokes of teaching, in a drawing that has the photo's own coordinates and so zooms with it. */
export function showStrokes(strokes = [], { width, height } = {}) {
  examples?.remove();
  if (!strokes.length) return;
  const make = (tag, attributes) => {
    const made = L.SVG.create(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  const drawing = make("svg", { viewBox: `0 0 ${width} ${height}` });
  for (const stroke of strokes) {
    const points = [stroke.points[0], ...stroke.points].join(" ");
    drawing.append(make("polyline", { points, stroke: "black", "stroke-width": stroke.width }));
    drawing.append(make("polyline", { points, stroke: stroke.colour, "stroke-width": 0.75 * stroke.width }));
  }
  examples = L.svgOverlay(drawing, [[0, 0], [height, width]], { className: "strokes" }).addTo(map);
}

export function showLeafNumbers(leaves) {
  numbers.clearLayers();
  for (const { leaf, label_xy: [x, y] } of leaves) {
    const label = L.divIcon({ className: "leaf-number", html: String(+leaf), iconSize: [26, 20], iconAnchor: [13, 24] });
    L.marker([y, x], { icon: label, interactive: false, keyboard: false }).addTo(numbers);
  }
}

export function fit(animate = true) {
  if (!bounds) return;
  corner = $("map").getBoundingClientRect();
  map.invalidateSize({ animate: false });
  map.fitBounds(bounds, { paddingTopLeft: [16, 44], paddingBottomRight: [16, 68], animate });
}

export function toggleOverlay(shown = $("map").classList.contains("bare")) {
  $("map").classList.toggle("bare", !shown);
  $("overlay").ariaPressed = shown;
}

/** The photo keeps its place on the screen when a bar comes or goes, since a stroke may be under way. */
function keepStill() {
  if ($("viewer").hidden || !bounds) return;
  const { left, top } = $("map").getBoundingClientRect();
  map.invalidateSize({ animate: false, pan: false });
  map.panBy([left - corner.left, top - corner.top], { animate: false });
  corner = { left, top };
}

new ResizeObserver(keepStill).observe($("map"));
// A window's height also changes with a phone's address bar, which must not move the photo.
let windowWidth = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== windowWidth && !$("viewer").hidden) fit(false);
  windowWidth = innerWidth;
});
$("overlay").onclick = () => toggleOverlay();
$("fit").onclick = () => fit();
$("zoom-in").onclick = () => map.zoomIn();
$("zoom-out").onclick = () => map.zoomOut();
