// The legend, which also filters.

import { data } from "./data.js";
import { byId, element, grouped, swatch, theirText } from "./dom.js";
import { follow, state, toggle, update } from "./state.js";

export function startLegend() {
  const buttons = data.groups.map((group, number) => {
    const size = element("span", { class: "number" }, grouped(group.size));
    return element(
      "button",
      { class: "row", onclick: () => toggle("groups", number) },
      swatch(number),
      theirText(group.name),
      size,
    );
  });
  byId("legend").hidden = buttons.length < 2;
  byId("legend-title").textContent = data.legendTitle;
  for (const button of buttons) byId("groups").append(element("li", {}, button));
  byId("show-all").onclick = () => update({ groups: new Set() }, { stay: true });
  follow(["groups"], () => {
    buttons.forEach((button, number) =>
      button.setAttribute("aria-pressed", state.groups.has(number)),
    );
    byId("groups").classList.toggle("filtering", state.groups.size > 0);
    byId("show-all").hidden = state.groups.size === 0;
  });
}
