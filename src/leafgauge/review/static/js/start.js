// The Measure page: the choices, and starting the run.

import { $, showingProblemIn, toast } from "./dom.js";
import { waiting } from "./dropping.js";
import { filesSummary, loadFiles, presentPhotos } from "./files.js";
import { chosenModel, showModels } from "./models.js";
import { drawRuler } from "./ruler.js";
import { startJob } from "./status.js";
import { store } from "./store.js";

const fields = $("choices").elements;
let filledFrom; // the results whose choices were put in the form

export async function showStart() {
  // Only new results fill the form, so that nothing that the user cleared or typed comes undone.
  const results = store.run.results?.id ?? filledFrom ?? "none";
  const areResultsNew = results !== filledFrom;
  filledFrom = results;
  if (areResultsNew) {
    for (const [name, value] of Object.entries(store.run.choices)) {
      fields[name][typeof value === "boolean" ? "checked" : "value"] = value;
    }
  }
  $("start-kept").hidden = !store.run.model;
  showModels(areResultsNew);
  update();
  await loadFiles();
}

function update() {
  const model = chosenModel();
  $("upload-count").textContent = waiting ? `Adding photos: ${waiting.toLocaleString("en")} to go` : filesSummary();
  $("choose").disabled = store.busy;
  $("model-limits").textContent = model?.limits ?? "";
  $("canopy-zoom").hidden = model?.kind !== "canopy";
  $("own-bounds").hidden = fields.scale.value !== "own";
  $("measure").textContent = store.run.resume && model?.name === store.run.model ? "Carry on measuring" : "Measure";
  $("measure-hint").textContent = obstacle() ?? "";
  $("measure").disabled = Boolean(obstacle());
}

function obstacle() {
  if (store.busy) return "Work is running. Wait for it, or cancel it above.";
  if (waiting) return "The photos are still being added.";
  if (!presentPhotos().length) return "There are no photos to measure yet.";
  if (!chosenModel()) return "Choose a model.";
}

function choices() {
  const typed = Object.keys(store.run.choices).map((name) => {
    const field = fields[name];
    return [name, field.type === "checkbox" ? field.checked : field.value.trim()];
  });
  return { ...Object.fromEntries(typed), ...($("canopy-zoom").hidden && { zoom: "" }) };
}

$("start").onchange = update;
$("choices").onsubmit = (event) => event.preventDefault();
$("draw-ruler").onclick = () => {
  const names = presentPhotos().map(({ name }) => name);
  if (!names.length) return toast("Add a photo with a ruler in it first.");
  drawRuler(names, (pixels) => (fields.px_per_mm.value = pixels));
};
$("measure").onclick = () =>
  showingProblemIn("measure-problem", () => startJob("measure", { model: chosenModel().id, choices: choices() }));
