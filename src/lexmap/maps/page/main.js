// Starts the parts of the page, and wires the controls that belong to none of them.

import { startAddress } from "./address.js";
import { data } from "./data.js";
import { startDetails } from "./details.js";
import { byId, choices } from "./dom.js";
import { startGestures } from "./gestures.js";
import { startLegend } from "./legend.js";
import { startLookup } from "./lookup.js";
import { attachPicker } from "./picker.js";
import { startStage } from "./stage.js";
import { follow, select, state, update } from "./state.js";
import { views } from "./views.js";

function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  system.onchange = () => update({ dark: system.matches });
  byId("theme").onclick = () => update({ dark: !state.dark });
  update({ dark: system.matches });
  follow(["dark"], () => {
    document.documentElement.style.colorScheme = state.dark ? "dark" : "light";
  });
}

function startSwitches() {
  for (const button of byId("views").children) button.hidden = !views.has(button.dataset.view);
  byId("views").hidden = views.size < 2;
  byId("panels").hidden = !data.withVectors;
  const pressView = choices(byId("views"), "view", (view) => update({ view }));
  const pressPanel = choices(byId("panels"), "panel", (panel) => update({ panel }, { stay: true }));
  follow(["selected"], (how) => {
    const view = [state.view, ...views.keys()].find((name) =>
      views.get(name).ids.includes(state.selected),
    );
    if (view && view !== state.view) update({ view }, how);
  });
  follow(["view", "panel"], () => {
    byId("summary").textContent = (state.view === "disk" ? data.disk : data).summary;
    pressView(state.view);
    pressPanel(state.panel);
    for (const panel of ["explore", "lookup"]) byId(panel).hidden = panel !== state.panel;
  });
}

function startSearch() {
  const input = byId("search");
  attachPicker(input, data.drawn, (id) => {
    input.value = "";
    select(id);
    // Tab then goes on through what was found, and a phone puts its keyboard away.
    byId("details").focus({ preventScroll: true });
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && state.panel === "explore") select(-1);
    if (event.key !== "/" || event.target.role === "combobox") return;
    event.preventDefault();
    input.focus();
  });
}

startTheme();
startAddress();
startSwitches();
startSearch();
startLegend();
startDetails();
startLookup();
startStage();
startGestures();
