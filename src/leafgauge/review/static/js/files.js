// The project's photos: where they are, their list, and removing some.

import { get, homeApi, post, PROJECT } from "./api.js";
import { $, confirmed, count, element } from "./dom.js";
import { chooseFolder } from "./folder_dialog.js";
import { checkStatus } from "./status.js";
import { store } from "./store.js";

const MOST_ROWS = 200;
const STATES = {
  new: "not measured yet",
  measured: "measured",
  failed: "not readable",
  excluded: "excluded",
  missing: "missing, with results kept",
  changed: "changed since measuring",
};
const isOutdated = ({ state }) => state === "missing" || state === "changed";

export const files = { photos: [] };
export const presentPhotos = () => files.photos.filter(({ state }) => state !== "missing");

export async function loadFiles() {
  Object.assign(files, await get("files"));
  const { photos, places, problem, can_drop, max_mb } = files;
  $("drop").hidden = !can_drop;
  $("upload-limits").textContent = `JPEG, PNG, TIFF, HEIC and more, up to ${max_mb} MB each`;
  $("files-problem").textContent = problem?.replace(", on the Measure page", "") ?? "";
  const place = `${can_drop ? "Copies are kept in" : "Measured where they lie, in"} ${places.slice(0, 3).join(", ")}`;
  $("files-place").textContent = photos.length && places.length ? place : "";
  const hasMoved = problem || photos.some(({ state }) => state === "missing");
  $("choose-folder").hidden = photos.length > 0 && !hasMoved;
  $("choose-folder").lastChild.textContent = hasMoved ? "Say where the photos are now" : "Or measure a folder where it lies";
  $("file-details").hidden = !photos.length;

  const before = $("file-state").value;
  const options = tally().map(([value, text]) => element("option", { value, selected: value === before }, text));
  $("file-state").replaceChildren(element("option", { value: "" }, "All photos"), ...options);
  showList();
  $("start").dispatchEvent(new Event("change"));
}

/** Each state that some photos have, with their number in words. */
function tally() {
  return Object.entries(STATES).flatMap(([state, text]) => {
    const number = files.photos.filter((photo) => photo.state === state).length;
    return number ? [[state, `${number.toLocaleString("en")} ${text}`]] : [];
  });
}

export function filesSummary() {
  const total = count(files.photos.length, "photo");
  if (files.photos.every(({ state }) => state === "new")) return files.photos.length ? `${total} ready` : "";
  return `${total}: ${tally().map(([, text]) => text).join("; ")}`;
}

function showList() {
  const [search, state] = [$("file-search").value.trim().toLowerCase(), $("file-state").value];
  const listed = files.photos.filter((photo) => photo.name.toLowerCase().includes(search) && (!state || photo.state === state));
  $("file-list").replaceChildren(...listed.slice(0, MOST_ROWS).map(row));
  const more = listed.length - MOST_ROWS;
  $("file-list-end").textContent = more > 0 ? `And ${more.toLocaleString("en")} more. Search to find one.` : "";
  $("remove-listed").textContent = `Remove these ${listed.length.toLocaleString("en")}`;
  $("remove-listed").hidden = listed.length < 2 || store.busy;
  $("remove-listed").onclick = () => remove(listed);
}

function row(photo) {
  const putsBack = photo.state === "excluded" && !files.can_drop;
  const [action, onclick] = putsBack ? ["Put back", () => change("put-back", [photo])] : ["Remove", () => remove([photo])];
  return element(
    "li",
    {},
    element("span", {}, photo.name, element("small", {}, (photo.state === "failed" && photo.message) || STATES[photo.state])),
    element("button", { className: "quiet", ariaLabel: `${action} ${photo.name}`, disabled: store.busy, onclick }, action),
  );
}

async function remove(photos) {
  const present = files.can_drop
    ? "Their results leave the tables, and their copies move to the hidden folder .removed, inside the project's photos."
    : "Their files stay where they are. They are excluded from reports and trials until you put them back.";
  const question = [
    `Remove ${photos.length === 1 ? photos[0].name : count(photos.length, "photo")}?`,
    photos.every(isOutdated) ? "" : present,
    photos.some(isOutdated) ? "Photos that are missing or changed lose their earlier results." : "",
  ];
  if (await confirmed(question.join(" "), "Remove")) await change("remove", photos);
}

async function change(path, photos) {
  await post(path, { names: photos.map(({ name }) => name) });
  await loadFiles();
  ($("file-details").hidden ? $("choose") : $("file-search")).focus();
}

$("file-search").oninput = $("file-state").oninput = showList;
$("choose-folder").onclick = () =>
  chooseFolder("Which folder holds the photos?", async ({ id }) => {
    await post(homeApi(`projects/${PROJECT}/photos`), { folder: id });
    await Promise.all([loadFiles(), checkStatus()]);
  });
