// The home page: recent projects, and the ways to start another.

import { get, post } from "./api.js";
import { $, confirmed, element, showingProblemIn } from "./dom.js";
import { chooseFolder } from "./folder_dialog.js";

let inside; // where the user's projects go

const enter = (key) => location.assign(`${key}/`);
const open = async ({ id }) => enter(await post("projects/open", { folder: id }));

async function showRecent() {
  const projects = await get("projects");
  inside ??= projects.inside;
  $("no-recent").hidden = projects.recent.length > 0;
  $("recent").replaceChildren(...projects.recent.map(row));
}

function row(project) {
  const { key, name, path, is_there } = project;
  const about = [element("b", {}, name), element("small", {}, state(project)), element("small", {}, path)];
  const forget = async () => {
    await post(`projects/${key}/forget`);
    await showRecent();
    $("open-project").focus();
  };
  return element(
    "li",
    {},
    element("button", { className: "project", disabled: !is_there, onclick: () => open(project) }, ...about),
    element("button", { className: "quiet", ariaLabel: `Take off the list: ${name}`, onclick: forget }, "Take off the list"),
  );
}

function state({ is_there, is_busy, model, changed }) {
  if (!is_there) return "Not found: it has moved, or its drive is unplugged";
  if (is_busy) return "Work is running";
  if (!model) return "Not measured yet";
  return `Model ${model} · changed ${new Date(changed).toLocaleDateString("en-GB", { dateStyle: "medium" })}`;
}

function askForName(photos) {
  $("naming-photos").textContent = photos ? `For the photos in ${photos.path}, and in the folders inside it.` : "";
  $("project-name").value = photos ? `${photos.name.slice(0, 50)} results` : "";
  $("project-place").textContent = inside.path;
  $("naming-problem").textContent = "";
  $("naming-form").onsubmit = (event) => {
    event.preventDefault();
    const asked = { name: $("project-name").value, inside: inside.isChosen && inside.id, photos: photos?.id };
    showingProblemIn("naming-problem", async () => enter(await post("projects", asked)));
  };
  $("naming").showModal();
}

$("new-project").onclick = () => askForName();
$("open-project").onclick = () => chooseFolder("Which folder holds the results?", open);
$("measure-folder").onclick = () =>
  chooseFolder("Which folder holds the photos?", (folder) => {
    $("folder-dialog").close();
    askForName(folder);
  });
$("change-place").onclick = () =>
  chooseFolder("Where should the project go?", (folder) => {
    inside = { ...folder, isChosen: true };
    $("project-place").textContent = folder.path;
  });
$("quit").onclick = async () => {
  const warning = "Work is still running. Quitting cancels it, and keeps the earlier results.";
  if ((await get("projects")).is_busy && !(await confirmed(warning, "Quit"))) return;
  await post("quit");
  $("home").hidden = $("quit").hidden = true;
  $("stopped").hidden = false;
};
addEventListener("pageshow", showRecent); // also on coming back from a project
