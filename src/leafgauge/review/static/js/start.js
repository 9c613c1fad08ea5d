// Dropping photos, picking a model and measuring.

import { request, url } from "./api.js";
import { $, count, element, words } from "./dom.js";
import { startJob } from "./status.js";
import { store } from "./store.js";

let waiting = 0;
let queue = Promise.resolve();

export function showStart() {
  const { uploads, models } = store.run;
  $("drop").closest("section").hidden = !uploads;
  if (uploads) $("upload-limits").textContent = `JPEG, PNG, TIFF, HEIC and more, up to ${uploads.max_mb} MB each`;
  $("start-title").textContent = uploads ? "Measure disease on your photos" : "Measure the photos again";
  $("start-kept").hidden = !store.run.model;
  // Where the run's own model is not at hand, no other is picked for the user.
  const usual = store.run.model ? models.find(({ name }) => name === store.run.model) : models[0];
  const chosen = document.querySelector("#models :checked")?.value ?? usual?.id;
  $("models").replaceChildren(...models.map((model) => modelChoice(model, model.id === chosen)));
  $("dpi").value ||= store.run.dpi ?? "";
  update();
}

function modelChoice(model, checked) {
  const radio = element("input", { type: "radio", name: "model", value: model.id, checked, onchange: update });
  const finds = element("small", {}, model.diseases.map(words).join(", "));
  return element("label", {}, radio, element("b", {}, model.name), finds);
}

const chosenModel = () => store.run.models.find(({ id }) => id === document.querySelector("#models :checked")?.value);

function update() {
  const { uploads, resume, model } = store.run;
  const ready = uploads?.count ? `${count(uploads.count, "photo")} ready, in ${uploads.folder}` : "";
  $("upload-count").textContent = waiting ? `Adding photos: ${waiting} to go` : ready;
  $("model-limits").textContent = chosenModel()?.limits ?? "";
  $("measure").textContent = resume && chosenModel()?.name === model ? "Carry on measuring" : "Measure";
  $("measure").disabled = store.busy || waiting > 0 || uploads?.count === 0 || !chosenModel();
  $("choose").disabled = store.busy;
}

function add(file, name) {
  waiting += 1;
  queue = queue.then(async () => {
    const limit = store.run.uploads.max_mb;
    try {
      if (file.size > limit * 1e6) throw new Error(`${name} is over the limit of ${limit} MB.`);
      const response = await request(url("upload", { name }), { method: "PUT", body: file });
      store.run.uploads.count = (await response.json()).count;
    } catch (error) {
      $("upload-problems").append(element("li", {}, `Not added: ${error.message}`));
    }
    waiting -= 1;
    update();
  });
  update();
}

async function addEntry(entry) {
  if (entry.name.startsWith(".")) return;
  if (entry.isFile) return entry.file((file) => add(file, entry.fullPath.slice(1)));
  const reader = entry.createReader();
  for (let batch; (batch = await new Promise((done) => reader.readEntries(done))).length; ) batch.forEach(addEntry);
}

addEventListener("dragover", (event) => {
  event.preventDefault(); // else a photo dropped beside the target replaces the page
  $("drop").classList.add("over");
});
addEventListener("dragleave", () => $("drop").classList.remove("over"));
addEventListener("drop", (event) => {
  event.preventDefault();
  $("drop").classList.remove("over");
  if ($("start").hidden || !store.run.uploads) return;
  for (const item of event.dataTransfer.items) {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry) addEntry(entry);
    else if (file) add(file, file.name);
  }
});
addEventListener("beforeunload", (event) => waiting && event.preventDefault());
$("choose").onclick = () => $("files").click();
$("files").onchange = () => {
  for (const file of $("files").files) add(file, file.name);
  $("files").value = "";
};
$("measure").onclick = () => startJob("measure", { model: chosenModel().id, dpi: $("dpi").value ? +$("dpi").value : null });
