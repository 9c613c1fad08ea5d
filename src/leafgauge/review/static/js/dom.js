// Building the page. Text always goes in as text, never as markup.

import { ServerError } from "./api.js";

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function symbol(className, href) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.classList.add(className);
  svg.ariaHidden = true;
  use.setAttribute("href", href);
  svg.append(use);
  return svg;
}

export const icon = (name) => symbol("icon", `/static/icons.svg#${name}`);
export const note = (text) => element("p", { className: "note" }, text);
export const words = (name) => name.replaceAll("_", " ");
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (value) => (value === null ? "–" : `${value.toFixed(value > 0 && value < 1 ? 2 : 1)} %`);
export const badge = (review) => element("span", { className: `badge ${review}` }, capitalised(review || "to review"));

export function diagnosis({ status, disease, grade }) {
  if (status === "no_leaf") return "No leaf found";
  return capitalised([disease && words(disease), grade].filter(Boolean).join(", ") || "no lesion");
}

export function showText(id, text) {
  $(id).textContent = text ?? "";
  $(id).hidden = !text;
}

let toastTimer;
export function toast(message) {
  showText("toast", message);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => showText("toast", ""), 2500 + 45 * message.length);
}

/** For a refusal that belongs beside its form, and must stay until it is dealt with. */
export async function showingProblemIn(id, work) {
  $(id).textContent = "";
  try {
    await work();
  } catch (error) {
    if (!(error instanceof ServerError)) throw error;
    $(id).textContent = error.message;
  }
}

export async function confirmed(question, action) {
  const buttons = [element("button", {}, "Cancel"), element("button", { value: "yes", className: "primary" }, action)];
  const form = element("form", { method: "dialog", className: "buttons" }, ...buttons);
  const dialog = element("dialog", { className: "question", ariaLabel: question }, element("p", {}, question), form);
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((done) => (dialog.onclose = done));
  dialog.remove();
  return dialog.returnValue === "yes";
}

addEventListener("click", (event) => event.target.closest("[data-close]")?.closest("dialog").close());
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof ServerError)) return;
  event.preventDefault();
  toast(event.reason.message);
});
