// The address holds the selection, the view and what is known, so that it can be shared.

import { data, idOf } from "./data.js";
import { firstView, follow, state, update } from "./state.js";
import { views } from "./views.js";

function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const view = fields.get("view");
  const known = fields.getAll("known").map((key) => data.keys.indexOf(key));
  update(
    {
      selected: idOf(fields.get("key")),
      view: views.has(view) ? view : firstView,
      known: new Set(known.filter((id) => id >= 0)),
      panel: "explore",
    },
    { fromAddress: true },
  );
}

function writeAddress({ fromAddress }) {
  const fields = new URLSearchParams();
  if (state.selected >= 0) fields.set("key", data.keys[state.selected]);
  if (state.view !== firstView) fields.set("view", state.view);
  for (const id of state.known) fields.append("known", data.keys[id]);
  const shown = new URLSearchParams(location.hash.slice(1));
  if (fromAddress || `${fields}` === `${shown}`) return;
  // Back returns to the previous selection, not to the previous tick.
  const method = fields.get("key") === shown.get("key") ? "replaceState" : "pushState";
  history[method](null, "", `#${fields}`);
}

export function startAddress() {
  // A frame in a notebook has no address of its own.
  if (location.protocol === "about:") return;
  readAddress();
  follow(["selected", "view", "known"], writeAddress);
  addEventListener("hashchange", readAddress);
}
