// Pieces of the page. Users' text only ever enters it as text nodes.

import { data, groupOf, isDrawn } from "./data.js";
import { select } from "./state.js";

export const byId = (id) => document.getElementById(id);
export const grouped = (number) => number.toLocaleString("en");

/** Attributes named `on...` are listeners. Children that are false or empty are left out. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

export const note = (...children) => element("p", { class: "note" }, ...children);

/** Text in the corpus's language and direction. */
export const theirText = (text, className = "name") =>
  element("bdi", { class: className, lang: data.language }, text);

export const cssColour = (group) =>
  `light-dark(${data.groups[group].light}, ${data.groups[group].dark})`;

export function swatch(group) {
  if (group < 0) return element("span", { class: "swatch" });
  return element("span", {
    class: `swatch ${data.groups[group].shape}`,
    style: `--colour: ${cssColour(group)}`,
  });
}

export const bar = (share) =>
  element("span", { class: "bar", style: `--share: ${100 * Math.max(share, 0)}%` });

/** A key's name, which selects it if it is on the map. */
export function keyRow(id, ...after) {
  const parts = [swatch(isDrawn(id) ? groupOf[id] : -1), theirText(data.keys[id]), ...after];
  if (!isDrawn(id)) return element("span", { class: "row" }, ...parts);
  return element("button", { class: "row", onclick: () => select(id) }, ...parts);
}

export function scoreList(scored, className = "rows") {
  const rows = scored.map(({ id, score }) =>
    keyRow(id, bar(score), element("span", { class: "number" }, score.toFixed(3))),
  );
  return element("ol", { class: className }, ...rows.map((row) => element("li", {}, row)));
}

export function section(id, title, aside, ...children) {
  const heading = element(
    "h3",
    {},
    element("span", {}, title),
    aside && element("span", {}, aside),
  );
  return element("section", { id, tabindex: -1 }, heading, ...children);
}

/** Buttons of which one is pressed, each with its value in `data-NAME`. Returns what presses one. */
export function choices(container, name, choose) {
  for (const button of container.children) button.onclick = () => choose(button.dataset[name]);
  return (value) => {
    for (const button of container.children)
      button.setAttribute("aria-pressed", button.dataset[name] === value);
  };
}
