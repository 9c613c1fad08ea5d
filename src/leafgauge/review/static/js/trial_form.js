// Between a form of the trial page and the choices that the server keeps. A control is named as its choice is.

import { element } from "./dom.js";

const LISTS = ["by", "block", "raters"]; // Several controls make up each of these.
const named = (form, name) => [...form.elements].filter((control) => control.name === name);

export function fillForm(form, { table, second_table, has_photos, chosen, offers }) {
  const showIf = (selector, condition) => form.querySelectorAll(selector).forEach((each) => (each.hidden = !condition));
  const showText = (selector, text) => form.querySelectorAll(selector).forEach((each) => (each.textContent = text ?? ""));
  const isOfScores = ["scores", "second"].includes(chosen.source);
  showIf(".no-table", !table);
  showIf(".settings", table);
  showIf(".with-photos", has_photos);
  showIf(".without-photos", !has_photos);
  showIf(".for-photos, [name=date_from] :is([value=name], [value=exif])", !isOfScores);
  showIf(".with-sources", offers.sources?.length > 1);
  showIf(".second-table", second_table || (table && isOfScores));
  showIf(".remove-second", second_table);
  showIf(".no-second", !second_table);
  showText(".table-name", table);
  showText(".second-name", second_table);
  showText(".choose-table", table ? "Choose another" : "Choose a table");
  showText(".choose-second", second_table ? "Choose another" : "Add the other");
  for (const group of form.querySelectorAll("[data-ticks]")) offerTicks(group, offers.columns ?? [], chosen[group.dataset.ticks]);
  for (const [name, value] of Object.entries(chosen)) {
    named(form, name).forEach((control, at) => {
      if (control.type === "checkbox") control.checked = LISTS.includes(name) ? value.includes(control.value) : value;
      else fill(control, (LISTS.includes(name) ? value?.[at] : value) ?? "", offers[control.dataset.offers]);
    });
  }
  for (const blocks of named(form, "block")) blocks.disabled = !chosen.by?.length;
}

/** What was chosen stays on offer, so that a column which a new table lacks can be seen and changed. */
const withChosen = (offers, values) => [...new Map([...offers, ...values.filter((value) => value && !new Map(offers).has(value)).map((value) => [value, value])])];

function fill(control, value, offers) {
  if (offers) control.replaceChildren(...control.querySelectorAll("[value='']"), ...withChosen(offers, [value]).map(([value, label]) => new Option(label, value)));
  const isBeingTyped = control.type === "text" && control === document.activeElement && control.value !== control.dataset.sent;
  if (!isBeingTyped) control.dataset.sent = control.value = value;
}

function offerTicks(group, offers, values) {
  const ticks = withChosen(offers, values);
  if (group.dataset.shown === JSON.stringify(ticks)) return; // Making them anew would lose the focus.
  group.dataset.shown = JSON.stringify(ticks);
  const name = group.dataset.ticks;
  const tick = ([value, label]) => element("label", {}, element("input", { type: "checkbox", name, value }), label);
  group.querySelector(".fields").replaceChildren(...ticks.map(tick));
}

/** The choice that a control has changed. Null takes it back. */
export function changeOf(form, control) {
  const { name } = control;
  control.dataset.sent = control.value;
  if (LISTS.includes(name)) {
    const values = named(form, name).map((each) => (each.type !== "checkbox" || each.checked) && each.value);
    return { [name]: [...new Set(values.filter(Boolean))] };
  }
  if (control.type === "checkbox") return { [name]: control.checked };
  const text = control.inputMode === "decimal" ? control.value.replace(",", ".") : control.value;
  return { [name]: text.trim() || null };
}
