// A text field that suggests keys as the reader types.

import { data, groupOf } from "./data.js";
import { element, swatch, theirText } from "./dom.js";
import { findKeys } from "./search.js";

let pickers = 0;

/** Suggests the keys with ids below `end`, and calls `pick` with the one that is chosen. */
export function attachPicker(input, end, pick) {
  const list = element("ul", { id: `suggestions-${pickers++}`, role: "listbox", hidden: "" });
  const attributes = {
    role: "combobox",
    "aria-controls": list.id,
    "aria-autocomplete": "list",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    dir: "auto",
  };
  for (const [name, value] of Object.entries(attributes)) input.setAttribute(name, value);
  input.after(list);
  let matches = [];
  let active = 0;

  function open(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
  }

  function choose(id) {
    open(false);
    pick(id);
  }

  function option({ id, alias }, place) {
    const state = {
      id: `${list.id}-${place}`,
      role: "option",
      "aria-selected": `${place === active}`,
      onclick: () => choose(id),
    };
    return element(
      "li",
      state,
      swatch(groupOf[id]),
      theirText(data.keys[id]),
      alias && theirText(alias, "note"),
    );
  }

  function showMatches() {
    list.replaceChildren(
      ...(matches.length
        ? matches.map(option)
        : [element("li", { class: "note" }, "Nothing on this map has that name.")]),
    );
    input.setAttribute("aria-activedescendant", `${list.id}-${active}`);
    open(input.value.trim() !== "");
    list.children[active].scrollIntoView({ block: "nearest" });
  }

  input.addEventListener("input", () => {
    matches = findKeys(input.value, end);
    active = 0;
    showMatches();
  });
  input.addEventListener("keydown", (event) => {
    // Enter also confirms a Chinese or Japanese character.
    if (list.hidden || event.isComposing) return;
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move && matches.length) {
      active = (active + move + matches.length) % matches.length;
      showMatches();
    } else if (event.key === "Enter" && matches.length) choose(matches[active].id);
    else if (event.key === "Escape") open(false);
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
  input.addEventListener("blur", () => open(false));
  // Or the field would lose the focus, and close the list, before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  open(false);
}
