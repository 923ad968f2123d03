// What is known about the selected key.

import { counts, data, groupOf, hasVector, neighboursOf } from "./data.js";
import { byId, element, grouped, note, scoreList, section, swatch, theirText } from "./dom.js";
import { pathSection } from "./path.js";
import { isInHierarchy, standingOf } from "./plan.js";
import { follow, select, state, update } from "./state.js";
import { views } from "./views.js";

function facts(id) {
  const unit = id in data.topics ? "mention" : "use";
  const figures = [
    counts[id] > 0 && `${grouped(counts[id])} ${unit}${counts[id] === 1 ? "" : "s"}`,
    isInHierarchy(id) && `depth ${standingOf(id).depth.toFixed(2)}`,
  ];
  const group =
    data.groups.length > 1 ? [swatch(groupOf[id]), theirText(data.groups[groupOf[id]].name)] : [];
  return element(
    "p",
    { class: "facts note" },
    element("span", {}, ...group),
    figures.filter(Boolean).join(" · "),
  );
}

function links(id, url) {
  const article = url && element("a", { href: url, target: "_blank", rel: "noopener" });
  article?.append("Read the article");
  const toDisk = { class: "link", onclick: () => update({ view: "disk" }) };
  const canShowPath = state.view !== "disk" && views.get("disk")?.ids.includes(id);
  const path = canShowPath && element("button", toDisk, "What to learn first");
  return (article || path) && element("p", { class: "links" }, article, path);
}

function about(id) {
  const { aliases, lead, url } = data.topics[id] ?? {};
  const close = { class: "close", "aria-label": "Clear the selection", onclick: () => select(-1) };
  const name = element("h2", {}, theirText(data.keys[id]));
  return [
    element("div", { class: "title" }, name, element("button", close, "×")),
    facts(id),
    lead && element("p", { id: "lead", dir: "auto", lang: data.language }, lead),
    aliases && note("Also ", theirText(aliases.slice(0, 5).join(", "))),
    links(id, url),
  ];
}

function neighbourSections(id) {
  const kinds = hasVector(id) ? neighboursOf(id).filter(({ nearest }) => nearest.length) : [];
  return kinds.map(({ kind, nearest }, place) => {
    const list = scoreList(nearest, place ? "chips" : "rows");
    return section(`nearest-${kind}`, `Nearest ${kind}`, "cosine", list);
  });
}

function contents(id) {
  const [path, nearest] = [isInHierarchy(id) && pathSection(id), neighbourSections(id)];
  const sections = state.view === "disk" ? [path, ...nearest] : [...nearest, path];
  return [...about(id), ...sections].filter(Boolean);
}

export function startDetails() {
  const details = byId("details");
  let shown = -1;
  follow(["selected", "known", "view"], () => {
    const id = state.selected;
    const hadFocus = details.contains(document.activeElement);
    details.hidden = id < 0;
    if (id >= 0) details.replaceChildren(...contents(id));
    // The button that was pressed is gone, and the keyboard must not lose its place.
    const nextFocus = id < 0 ? byId("stage") : (id === shown && byId("path")) || details;
    if (hadFocus) nextFocus.focus({ preventScroll: true });
    if (id !== shown) byId("explore").scrollTop = 0;
    shown = id;
  });
}
