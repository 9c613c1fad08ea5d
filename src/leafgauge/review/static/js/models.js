// The models to choose from, each with a drawing of the photos that it is for.

import { homeApi, post, PROJECT } from "./api.js";
import { $, capitalised, element, symbol, words } from "./dom.js";
import { chooseFolder } from "./folder_dialog.js";
import { loadRun, store } from "./store.js";

const DRAWN = ["general", "coffee", "potato", "tomato", "rice", "soy-rust", "wheat-rust"];
const UNNAMED = ["lesion", "symptom"];
const GIVES = { leaf: "Leaves: severity of each", canopy: "Whole photo: diseased cover" };

const chosenId = () => $("models").querySelector(":checked")?.value;
export const chosenModel = () => store.run.models.find(({ id }) => id === chosenId());

/** The user's choice stays, unless the results are new. */
export function showModels(areResultsNew, id = areResultsNew ? undefined : chosenId()) {
  const { models, model } = store.run;
  // Where the run's own model is not at hand, no other is picked for the user.
  id ??= (model ? models.find(({ name }) => name === model) : models[0])?.id;
  $("models").replaceChildren(...models.map((one) => choice(one, one.id === id)));
}

function choice({ id, name, crop, kind, diseases }, checked) {
  const drawing = DRAWN.includes(id) ? id : { leaf: "general", canopy: "rice" }[kind];
  const finds = UNNAMED.includes(diseases.join()) ? "damage, without naming it" : diseases.map(words).join(", ");
  return element(
    "label",
    {},
    symbol("drawing", `/static/models.svg#${drawing}`),
    element("input", { type: "radio", name: "model", value: id, checked }),
    element("b", {}, crop ? capitalised(crop) : name),
    element("small", {}, GIVES[kind]),
    element("small", {}, `Finds ${finds}`),
    element("small", {}, crop ? `Model: ${name}` : "Your own model"),
  );
}

$("own-model").onclick = () =>
  chooseFolder("Which folder holds the model?", async ({ id }) => {
    const model = await post(homeApi(`projects/${PROJECT}/model`), { folder: id });
    await loadRun();
    showModels(false, model);
    $("models").dispatchEvent(new Event("change", { bubbles: true }));
  });
