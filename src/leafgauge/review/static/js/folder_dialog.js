// Choosing a folder of this computer.

import { get, homeApi } from "./api.js";
import { $, count, element, icon, showingProblemIn } from "./dom.js";

let current;

/** `use` is given the folder. If it throws, the dialog stays open and says why. */
export async function chooseFolder(title, use) {
  $("folder-title").textContent = title;
  $("folder-choose").onclick = () =>
    showingProblemIn("folder-problem", async () => {
      if ($("folder-path").value !== current?.path) await enter(typedFolder());
      await use(current);
      $("folder-dialog").close();
    });
  $("folder-dialog").showModal();
  await go(current?.parent?.id ?? "~");
}

const typedFolder = () => encodeURIComponent($("folder-path").value);

function go(folder) {
  return showingProblemIn("folder-problem", async () => {
    await enter(folder);
    ($("folder-list").querySelector("button") ?? $("folder-choose")).focus();
  });
}

async function enter(folder) {
  current = await get(homeApi("folder"), { folder });
  const { path, parent, places, folders, more_folders, photos, is_project } = current;
  const link = ({ id, name }, ...before) => element("button", { onclick: () => go(id) }, ...before, name);
  $("folder-path").value = path;
  $("folder-up").disabled = !parent;
  $("folder-places").replaceChildren(...places.map((place) => link(place)));
  $("folder-list").replaceChildren(...folders.map((one) => element("li", {}, link(one, icon("folder")))));
  const holds = `${count(photos, "photo")} and ${count(folders.length + more_folders, "folder")} here.`;
  const unlisted = more_folders ? " Type the path of one that is not listed." : "";
  $("folder-holds").textContent = is_project ? "This folder holds leafgauge's results." : holds + unlisted;
}

$("folder-up").onclick = () => go(current.parent.id);
$("folder-form").onsubmit = (event) => {
  event.preventDefault();
  go(typedFolder());
};
