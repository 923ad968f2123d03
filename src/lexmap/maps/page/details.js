// What is known about the selected key.

import { counts, data, groupOf, hasVector, neighboursOf } from "./data.js";
import { byId, element, grouped, scoreList, section, swatch, theirText } from "./dom.js";
import { pathSection } from "./path.js";
import { isInHierarchy, standingOf } from "./plan.js";
import { follow, select, state } from "./state.js";

function facts(id) {
  const unit = id in data.topics ? "mention" : "use";
  const figures = [
    counts[id] > 0 && `${grouped(counts[id])} ${unit}${counts[id] === 1 ? "" : "s"}`,
    isInHierarchy(id) && `depth ${standingOf(id).depth.toFixed(2)}`,
  ];
  const group = data.groups.length > 1 ? [swatch(groupOf[id]), theirText(data.groups[groupOf[id]].name)] : [];
  return element("p", { class: "facts note" }, element("span", {}, ...group), figures.filter(Boolean).join(" · "));
}

function about(id) {
  const { aliases, lead, url } = data.topics[id] ?? {};
  const close = element("button", { class: "close", "aria-label": "Clear the selection", onclick: () => select(-1) }, "×");
  return [
    element("div", { class: "title" }, element("h2", {}, theirText(data.keys[id])), close),
    facts(id),
    lead && element("p", { id: "lead", dir: "auto", lang: data.language }, lead),
    aliases && element("p", { class: "note" }, "Also ", theirText(aliases.slice(0, 5).join(", "))),
    url && element("p", {}, element("a", { href: url, target: "_blank", rel: "noopener" }, "Read the article →")),
  ];
}

function neighbourSections(id) {
  const kinds = hasVector(id) ? neighboursOf(id).filter(({ nearest }) => nearest.length) : [];
  return kinds.map(({ kind, nearest }, place) => section(`nearest-${kind}`, `Nearest ${kind}`, "cosine", scoreList(nearest, place ? "chips" : "rows")));
}

export function startDetails() {
  const details = byId("details");
  let shown = -1;
  follow(["selected", "known", "view"], () => {
    const id = state.selected;
    const hadFocus = details.contains(document.activeElement);
    details.hidden = id < 0;
    if (id >= 0) {
      const path = isInHierarchy(id) && pathSection(id);
      const sections = state.view === "disk" ? [path, ...neighbourSections(id)] : [...neighbourSections(id), path];
      details.replaceChildren(...[...about(id), ...sections].filter(Boolean));
    }
    // The button that was pressed is gone, and the keyboard must not lose its place.
    if (hadFocus) (id < 0 ? byId("stage") : byId("path") && id === shown ? byId("path") : details).focus({ preventScroll: true });
    if (id !== shown) byId("explore").scrollTop = 0;
    shown = id;
  });
}
