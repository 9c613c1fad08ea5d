// Adding the photos that are dropped or chosen, one at a time.

import { request, url } from "./api.js";
import { $, count, element, toast } from "./dom.js";
import { files, loadFiles } from "./files.js";

export let waiting = 0;
let queue = Promise.resolve();
let twins = 0;

/** `read` gives the file. It counts as waiting from now on, so that measuring can't start without it. */
function add(name, read) {
  inTurn(name, async () => {
    const file = await read();
    if (file.size > files.max_mb * 1e6) {
      throw new Error(`It is over ${files.max_mb} MB. Choose Measure a folder on the home page instead.`);
    }
    const response = await request(url("upload", { name }), { method: "PUT", body: await file.arrayBuffer() });
    const kept = await response.json();
    if (kept.is_new) return;
    // A name may hold a plot or a date, so one that is not kept must not go unseen.
    if (kept.name !== name) throw new Error(`${name} is the same photo as ${kept.name}. To keep it under this name, remove that one first.`);
    twins += 1;
  });
}

function inTurn(name, work) {
  setWaiting(waiting + 1);
  queue = queue.then(async () => {
    await work().catch((error) => refuse(name, error));
    if (waiting === 1) await finish();
    setWaiting(waiting - 1);
  });
}

function setWaiting(number) {
  waiting = number;
  $("start").dispatchEvent(new Event("change"));
}

async function finish() {
  if (twins) toast(`${count(twins, "photo")} ${twins === 1 ? "was" : "were"} in the project already.`);
  twins = 0;
  await loadFiles().catch((error) => toast(error.message));
}

function refuse(name, error) {
  const reason = error instanceof DOMException ? "It can't be read. Check its drive, and add it again." : error.message;
  $("refused").append(element("li", {}, reason.includes(name) ? reason : `${name}: ${reason}`));
  $("refused-count").textContent = `${count($("refused").children.length, "file")} not added`;
  $("upload-problems").hidden = false;
}

function addEntry(entry) {
  const name = entry.fullPath.slice(1);
  if (entry.name.startsWith(".") || /^(thumbs\.db|desktop\.ini|__MACOSX)$/i.test(entry.name)) return;
  if (entry.isFile) return add(name, () => new Promise((done, fail) => entry.file(done, fail)));
  inTurn(name, async () => {
    const reader = entry.createReader();
    const next = () => new Promise((done, fail) => reader.readEntries(done, fail));
    for (let batch; (batch = await next()).length; ) batch.forEach(addEntry);
  });
}

addEventListener("dragover", (event) => {
  event.preventDefault(); // else a photo dropped beside the target replaces the page
  $("drop").classList.add("over");
});
addEventListener("dragleave", () => $("drop").classList.remove("over"));
addEventListener("drop", (event) => {
  event.preventDefault();
  $("drop").classList.remove("over");
  if (!event.dataTransfer.files.length) return;
  if ($("start").hidden) return toast("Drop photos on the Measure page, and tables on the Trial page.");
  if (!files.can_drop) return toast("This project's photos lie in their own folder. Put new ones there.");
  for (const item of event.dataTransfer.items) {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry) addEntry(entry);
    else if (file) add(file.name, () => file);
  }
});
addEventListener("beforeunload", (event) => waiting && event.preventDefault());
$("choose").onclick = () => $("files").click();
$("files").onchange = () => {
  for (const file of $("files").files) add(file.name, () => file);
  $("files").value = "";
};
$("refused-clear").onclick = () => {
  $("refused").replaceChildren();
  $("upload-problems").hidden = true;
  $("choose").focus();
};
