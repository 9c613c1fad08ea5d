// The progress of background work, and anything that needs attention.

import { get, post } from "./api.js";
import { $, showText, toast } from "./dom.js";
import { store } from "./store.js";

let refresh, timer, known, job;

/** `onChange` is called at first, and whenever work starts or ends or the results are replaced. */
export function watchStatus(onChange) {
  refresh = onChange;
  $("job-cancel").onclick = () => post("cancel").then(checkStatus);
  checkStatus();
}

export async function startJob(path, options) {
  job = await post(path, options);
  await checkStatus();
}

export async function checkStatus() {
  const status = await get("status").catch((error) => showText("banner", error.message));
  clearTimeout(timer);
  timer = setTimeout(checkStatus, status?.job?.state === "running" ? 400 : 2000);
  if (!status) return;

  const ended = job?.state === "running" && status.job && status.job.state !== "running";
  job = status.job;
  store.busy = job?.state === "running";
  showText("banner", job?.state === "failed" ? job.message : status.problem);
  $("job").hidden = !store.busy;
  if (store.busy) {
    $("job-message").textContent = job.message;
    $("job-progress").value = job.share;
  }
  if (ended) announce();
  const now = JSON.stringify([job?.kind, job?.state, status.results]);
  if (now === known && !ended) return;
  known = now;
  await refresh();
}

function announce() {
  if (job.state === "cancelled") toast("Cancelled.");
  if (job.state !== "done") return;
  if (job.kind === "measure" && !$("start").hidden) history.replaceState(null, "", "#/");
  toast(job.kind === "measure" ? "Measured. The tables are under Download." : "Training has finished.");
}
