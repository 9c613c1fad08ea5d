// Building the page. Text always goes in as text, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.classList.add("icon");
  use.setAttribute("href", `/static/icons.svg#${name}`);
  svg.append(use);
  return svg;
}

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
