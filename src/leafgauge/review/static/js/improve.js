// The choice between teaching and fine-tuning, and the comparison of the model before and after.

import { get, url } from "./api.js";
import { $, count, element, note, showText } from "./dom.js";
import { startJob } from "./status.js";
import { store } from "./store.js";
import { offerWayBack, teachLink } from "./teach.js";

const VERDICTS = {
  better: "The new model is better",
  same: "The new model is no clear gain",
  unclear: "These photos can't show whether the new model is as good",
  worse: "The new model is worse",
};
const PICTURES = { yours: "Your review", before: "Before", after: "After" };

export async function showImprove() {
  const [{ corrected, accepted, obstacle, latest }, teaching] = await Promise.all([get("improve"), get("teach")]);
  $("which-way").textContent = teaching.advice;
  $("start-teaching").textContent = teaching.has_strokes ? "Carry on teaching" : "Start teaching";
  $("start-teaching").onclick = () => (location.hash = teachLink(teaching.first_photo));
  offerWayBack("use-earlier");
  const figure = (number, label) => element("div", {}, element("b", {}, number), label);
  $("improve-counts").replaceChildren(figure(corrected, "corrected"), figure(accepted, "accepted as the model drew them"));
  showText("improve-obstacle", obstacle);
  $("train").disabled = store.busy || Boolean(obstacle);
  $("outcome").hidden = !latest;
  if (latest) showOutcome(latest);
}

function showOutcome(outcome) {
  const { name, verdict, kept_out, learned_from, scores, in_use } = outcome;
  $("outcome-verdict").textContent = VERDICTS[verdict];
  $("outcome-verdict").className = verdict;
  $("outcome-basis").textContent =
    `${name} against ${outcome.start}, on ${count(kept_out.length, "reviewed photo")} kept out of training. ` +
    `It was made from ${count(learned_from, "other")}.`;
  const heads = ["", "Before", "After"].map((text) => element("th", {}, text));
  $("outcome-scores").replaceChildren(element("tr", {}, ...heads), ...scores.map((score) => scoreRow(verdict === "unclear" ? { ...score, change: "" } : score)));
  $("outcome-cautions").replaceChildren(...outcome.cautions.map(note));
  const pictures = kept_out.slice(0, outcome.pictures).flatMap((photo, number) =>
    Object.entries(PICTURES).map(([kind, label]) =>
      element("img", { src: url(`improve/${name}/${number}/${kind}`), alt: `${label}: ${photo}`, title: photo }),
    ),
  );
  $("outcome-photos").replaceChildren(...Object.values(PICTURES).map((label) => element("h3", {}, label)), ...pictures);
  $("outcome-folder").textContent = `Saved as ${outcome.folder}. Measuring again keeps every correction.`;
  const isRisky = verdict === "worse" || verdict === "unclear";
  $("remeasure").textContent = in_use ? "In use" : isRisky ? "Use it anyway" : "Measure the rest again";
  $("remeasure").className = verdict === "better" ? "primary" : "";
  $("remeasure").disabled = store.busy || in_use;
  $("remeasure").onclick = () => startJob("measure", { model: name });
}

function scoreRow({ label, before, after, digits, change }) {
  const cell = (value, className = "") => element("td", { className }, value === null ? "–" : value.toFixed(digits));
  return element("tr", {}, element("td", {}, label), cell(before), cell(after, change));
}

$("train").onclick = () => startJob("improve", { minutes: +$("minutes").value });
