// Names on the map. They are placed by importance wherever they still fit, so none overlap and
// more appear as the reader zooms in.

import { data } from "./data.js";
import { byId, cssColour, element } from "./dom.js";
import { radiusOf } from "./dots.js";

const MOST_CANDIDATES = 1200;
const LONGEST_NAME = 36;
const pageStyle = getComputedStyle(document.documentElement);
const [SANS, SERIF] = ["--sans", "--serif"].map((name) => pageStyle.getPropertyValue(name));
const KINDS = {
  chosen: { font: `600 14px/26px ${SANS}`, height: 26, padding: 18 },
  focus: { font: `600 13px/17px ${SANS}`, height: 17, padding: 2 },
  major: { font: `500 13px/17px ${SANS}`, height: 17, padding: 2 },
  minor: { font: `11.5px/15px ${SANS}`, height: 15, padding: 2 },
  muted: { font: `11.5px/15px ${SANS}`, height: 15, padding: 2 },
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
  const name = `${kind} ${lines.join("\n")}`;
  if (!widths.has(name)) {
    ruler.font = KINDS[kind].font;
    widths.set(name, Math.ceil(Math.max(...lines.map((line) => ruler.measureText(line).width))) + KINDS[kind].padding);
  }
  return { kind, text: lines.join("\n"), width: widths.get(name), height: KINDS[kind].height * lines.length };
}

/** The room on the stage, as it is given away. */
class Room {
  constructor({ width, height, covered }) {
    Object.assign(this, { width, height, boxes: [...covered] });
  }

  /** Takes the first of the corners where the label has a margin around it. */
  take(label, corners, margin) {
    const { width, height } = label;
    const corner = corners.find(([x, y]) => {
      if (!(x >= 2 && y >= 2 && x + width <= this.width - 2 && y + height <= this.height - 2)) return false;
      return !this.boxes.some((box) => x < box.x + box.width + margin && box.x < x + width + margin && y < box.y + box.height + margin && box.y < y + height + margin);
    });
    if (corner) this.boxes.push(Object.assign(label, { x: corner[0], y: corner[1] }));
    return Boolean(corner);
  }

  reserveDot(x, y, radius) {
    this.boxes.push({ x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius });
  }
}

function placeKey(room, scene, id, kind, margin) {
  const step = scene.focus.steps.get(id);
  const label = { ...measured(kind, [shortened(step ? `${step}. ${data.keys[id]}` : data.keys[id])]), id };
  label.name = `${id} ${kind} ${step}`;
  const [x, y, { width, height }] = [scene.screen.x[id], scene.screen.y[id], label];
  const gap = { chosen: 14, focus: 8 }[kind] ?? radiusOf(scene, id) + 2;
  const [above, below, left, right] = [y - gap - height, y + gap, x - gap - width - 1, x + gap + 1];
  const sides = [[x - width / 2, above], [x - width / 2, below], [right, y - height / 2], [left, y - height / 2]];
  if (kind === "focus") sides.push([x, above], [x - width, above], [x, below], [x - width, below]);
  room.take(label, scene.visible.length > 400 && kind !== "focus" && kind !== "chosen" ? sides.slice(0, 1) : sides, margin);
}

function placeRegion(room, { screen }, { group, ids }) {
  const [x, y] = [screen.x, screen.y].map((axis) => ids.reduce((sum, id) => sum + axis[id], 0) / ids.length);
  const label = { ...measured("region", data.groups[group].caption.map(shortened)), name: `region ${group}`, group };
  room.take(label, [0, -0.7, 0.7].map((shift) => [x - label.width / 2, y + label.height * (shift - 0.5)]), 4);
}

function placeAll(scene, isSteady) {
  const { screen, visible, focus } = scene;
  const room = new Room(scene);
  const inFocus = new Set(focus.ids);
  const isSparse = visible.length <= 400;
  for (const id of focus.ids) if (id === focus.chosen) placeKey(room, scene, id, "chosen", 0);
  for (const id of focus.ids) room.reserveDot(screen.x[id], screen.y[id], 5);
  for (const id of focus.ids) if (id !== focus.chosen) placeKey(room, scene, id, "focus", 1);
  if (isSparse) for (const id of visible) room.reserveDot(screen.x[id], screen.y[id], radiusOf(scene, id) - (visible.length > 200 ? 3 : 1));
  for (const region of scene.regions) placeRegion(room, scene, region);
  // While the map only slides or turns, names that are showing go first, or they would flicker.
  const before = new Map([...shownLabels.values()].map((label) => [label.id, label.kind]));
  const candidates = Array.from(visible.subarray(0, MOST_CANDIDATES), (id, rank) => ({ id, rank, stays: isSteady && before.has(id) }));
  const margin = isSparse ? 1.5 : Math.min(13, 2 + Math.sqrt(visible.length) / 5);
  for (const { id, rank, stays } of candidates.sort((a, b) => b.stays - a.stays)) {
    const kind = scene.isFocused ? "muted" : rank < (isSparse ? visible.length / 5 : 30) ? "major" : "minor";
    if (!inFocus.has(id)) placeKey(room, scene, id, stays ? before.get(id) : kind, stays ? margin / 3 : margin);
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
