// Names on the map. They are placed by importance wherever they still fit, so none overlap and
// more appear as the reader zooms in.

import { data } from "./data.js";
import { byId, cssColour, element } from "./dom.js";
import { radiusOf } from "./dots.js";
import { Room } from "./room.js";

const MOST_CANDIDATES = 2000;
// With this much of the stage to each point, names keep off the dots.
const ROOMY_PIXELS = 2200;
const LONGEST_NAME = 36;
const pageStyle = getComputedStyle(document.documentElement);
const [SANS, SERIF] = ["--sans", "--serif"].map((name) => pageStyle.getPropertyValue(name));
const KINDS = {
  chosen: { font: `600 14px/26px ${SANS}`, height: 26, padding: 18 },
  focus: { font: `600 13px/16px ${SANS}`, height: 16, padding: 2 },
  major: { font: `500 13px/16px ${SANS}`, height: 16, padding: 2 },
  minor: { font: `11.5px/14px ${SANS}`, height: 14, padding: 2 },
  muted: { font: `11.5px/14px ${SANS}`, height: 14, padding: 2 },
  region: { font: `700 17px/21px ${SERIF}`, height: 21, padding: 6 },
};

const ruler = document.createElement("canvas").getContext("2d");
const widths = new Map();
/** The labels on the page, by kind and text. */
let shownLabels = new Map();

function shortened(text) {
  const letters = [...text.replace(/\s+/g, " ")];
  return letters.length > LONGEST_NAME ? `${letters.slice(0, LONGEST_NAME - 1).join("")}…` : letters.join("");
}

function measured(kind, lines) {
  const name = `${KINDS[kind].font} ${lines.join("\n")}`;
  if (!widths.has(name)) {
    ruler.font = KINDS[kind].font;
    widths.set(name, Math.ceil(Math.max(...lines.map((line) => ruler.measureText(line).width))) + KINDS[kind].padding);
  }
  return { kind, text: lines.join("\n"), width: widths.get(name), height: KINDS[kind].height * lines.length };
}

/** A long name on two lines of about equal length. */
function halved(text) {
  const spaces = [...text.matchAll(/ /g)].map((match) => match.index).filter((at) => at > 3);
  const [at] = spaces.sort((a, b) => Math.abs(2 * a - text.length) - Math.abs(2 * b - text.length));
  return at && text.length > 12 ? [[text.slice(0, at), text.slice(at + 1)]] : [];
}

function placeKey(room, scene, id, kind, rules) {
  const step = scene.focus.steps.get(id);
  const text = shortened(step ? `${step}. ${data.keys[id]}` : data.keys[id]);
  const [x, y] = [scene.screen.x[id], scene.screen.y[id]];
  const gap = { chosen: 14, focus: 8 }[kind] ?? radiusOf(scene, id) + 1.5;
  return [[text], ...(rules.onlyAbove || kind === "chosen" ? [] : halved(text))].some((lines) => {
    const label = { ...measured(kind, lines), id, name: `${id} ${kind} ${step} ${lines.length}` };
    const { width, height } = label;
    const [above, below, left, right] = [y - gap - height, y + gap, x - gap - width - 1, x + gap + 1];
    const corners = [[x - width / 2, above], [x - width / 2, below], [right, y - height / 2], [left, y - height / 2]];
    if (kind === "focus") corners.push([x, above], [x - width, above], [x, below], [x - width, below]);
    return room.take(label, rules.onlyAbove ? corners.slice(0, 1) : corners, rules);
  });
}

/** A name that matters more than the dots that it may have to cover. */
function insistOn(room, scene, id, kind) {
  return [false, true].some((mayCoverDots) => placeKey(room, scene, id, kind, { margin: 1, mayCoverDots }));
}

function placeRegion(room, { screen }, { group, ids }) {
  const [x, y] = [screen.x, screen.y].map((axis) => ids.reduce((sum, id) => sum + axis[id], 0) / ids.length);
  const label = { ...measured("region", data.groups[group].caption.map(shortened)), name: `region ${group}`, group };
  const corners = [0, -0.7, 0.7].map((shift) => [x - label.width / 2, y + label.height * (shift - 0.5)]);
  room.take(label, corners, { margin: 4, mayCoverDots: true });
}

function placeOthers(room, scene, isSteady) {
  const { screen, visible, area } = scene;
  const inFocus = new Set(scene.focus.ids);
  const isCrowded = visible.length > area / ROOMY_PIXELS;
  if (!isCrowded) for (const id of visible) room.reserveDot(screen.x[id], screen.y[id], radiusOf(scene, id) - 1);
  const margin = (isCrowded ? Math.min(9, 150 * Math.sqrt(visible.length / area)) : 1.5) + (scene.isFocused ? 7 : 0);
  const majors = Math.min(visible.length / 5, area / 28000);
  // While the map only slides or turns, names that are showing go first, or they would flicker.
  const before = new Map(isSteady ? [...shownLabels.values()].map((label) => [label.id, label.kind]) : []);
  const candidates = Array.from(visible.subarray(0, MOST_CANDIDATES), (id, rank) => ({ id, rank, stays: before.has(id) }));
  for (const { id, rank, stays } of candidates.sort((a, b) => b.stays - a.stays)) {
    // Most of a crowd is ruled out here, before its names are measured.
    if (inFocus.has(id) || (isCrowded && room.isTaken(screen.x[id], screen.y[id] - 10, stays ? 0 : margin))) continue;
    const kind = before.get(id) ?? (scene.isFocused ? "muted" : rank < majors ? "major" : "minor");
    if (kind === "major" && !isCrowded) insistOn(room, scene, id, kind);
    // In a crowd, a name that is always above its dot is easier to trace.
    else placeKey(room, scene, id, kind, { margin: stays ? margin / 3 : margin, onlyAbove: isCrowded });
  }
}

function placeAll(scene, isSteady) {
  const { screen, focus } = scene;
  const room = new Room(scene);
  for (const id of focus.ids) room.reserveDot(screen.x[id], screen.y[id], id === focus.chosen ? 10 : 5);
  for (const id of focus.ids) {
    if (id === focus.chosen) insistOn(room, scene, id, "chosen");
    else placeKey(room, scene, id, "focus", { margin: 1 });
  }
  for (const region of scene.regions) placeRegion(room, scene, region);
  placeOthers(room, scene, isSteady);
  for (const { text, x, y } of scene.view.notes()) {
    const label = { ...measured("muted", [text]), name: text };
    room.take(label, [[x - label.width / 2, y - label.height / 2]], { margin: 2 });
  }
  return room.boxes.filter((box) => box.name);
}

export function showLabels(scene, isSteady) {
  const labels = new Map(placeAll(scene, isSteady).map((label) => [label.name, label]));
  for (const [name, old] of shownLabels) if (!labels.has(name)) old.node.remove();
  for (const [name, label] of labels) {
    const colour = label.kind === "region" ? `--colour: ${cssColour(label.group)}` : "";
    const style = `font: ${KINDS[label.kind].font}; width: ${label.width}px; ${colour}`;
    label.node = shownLabels.get(name)?.node ?? byId("labels").appendChild(element("bdi", { class: label.kind, style }, label.text));
    label.node.style.translate = `${label.x.toFixed(1)}px ${label.y.toFixed(1)}px`;
  }
  shownLabels = labels;
}

/** The key whose name is at a place on the stage, or -1. */
export function labelAt([x, y]) {
  const covers = (label) => x >= label.x && x < label.x + label.width && y >= label.y && y < label.y + label.height;
  return [...shownLabels.values()].find(covers)?.id ?? -1;
}
