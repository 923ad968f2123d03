// Mouse, touch and keyboard on the stage.

import { data, groupOf } from "./data.js";
import { byId, theirText } from "./dom.js";
import { labelAt } from "./labels.js";
import { flyTo, redraw, scene, stopMoving } from "./stage.js";
import { select } from "./state.js";

const CLICK_SLACK = 5;
const ZOOM_STEP = 1.6;
const ARROW_STEPS = {
  ArrowLeft: [40, 0],
  ArrowRight: [-40, 0],
  ArrowUp: [0, 40],
  ArrowDown: [0, -40],
};
const stage = byId("stage");
const tooltip = byId("tooltip");

/** Where each finger or mouse button that is down was last seen. */
const pointers = new Map();
let travelled = 0;

const gapBetween = ([ax, ay], [bx, by]) => Math.hypot(ax - bx, ay - by);
const stageMiddle = () => [scene.width / 2, scene.height / 2];

function pointerOf(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

function nearestDot([x, y], reach) {
  let [nearest, least] = [-1, reach ** 2];
  for (const id of scene.visible ?? []) {
    const squared = (scene.screen.x[id] - x) ** 2 + (scene.screen.y[id] - y) ** 2;
    if (squared < least) [nearest, least] = [id, squared];
  }
  return nearest;
}

function keyUnder(event) {
  const named = labelAt(pointerOf(event));
  return named >= 0 ? named : nearestDot(pointerOf(event), event.pointerType === "touch" ? 24 : 12);
}

function steer(move) {
  stopMoving();
  tooltip.hidden = true;
  move(scene.view);
  redraw();
}

function hover(event) {
  const id = keyUnder(event);
  tooltip.hidden = id < 0;
  stage.classList.toggle("pointing", id >= 0);
  if (id < 0) return;
  const group = data.groups.length > 1 ? data.groups[groupOf[id]].name : "";
  tooltip.replaceChildren(theirText(data.keys[id]), theirText(group, "note"));
  const [x, y] = pointerOf(event);
  const left = Math.min(x + 14, scene.width - tooltip.offsetWidth - 4);
  const top = y + 18 + tooltip.offsetHeight < scene.height ? y + 18 : y - 10 - tooltip.offsetHeight;
  tooltip.style.translate = `${left}px ${top}px`;
}

function onPointerMove(event) {
  const from = pointers.get(event.pointerId);
  if (!from) return hover(event);
  const to = pointerOf(event);
  const other = [...pointers.values()].find((place) => place !== from);
  pointers.set(event.pointerId, to);
  travelled += gapBetween(from, to);
  if (other)
    steer((view) => view.zoom(gapBetween(to, other) / gapBetween(from, other) || 1, other));
  else if (travelled > CLICK_SLACK) steer((view) => view.drag(from, to));
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [x, y] = stageMiddle();
  const step = ARROW_STEPS[event.key];
  const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[event.key];
  if (step) steer((view) => view.drag([x, y], [x + step[0], y + step[1]]));
  else if (factor) steer((view) => view.zoom(factor, [x, y]));
  else if (event.key === "0") flyTo(scene.view.home);
  else if (event.key === "Enter") select(nearestDot([x, y], Infinity));
  else return;
  event.preventDefault();
}

export function startGestures() {
  stage.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    stopMoving();
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, pointerOf(event));
    stage.setPointerCapture(event.pointerId);
  });
  stage.addEventListener("pointermove", onPointerMove);
  stage.addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId) || travelled > CLICK_SLACK) return;
    tooltip.hidden = true;
    select(keyUnder(event), { stay: true });
  });
  stage.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  stage.addEventListener("pointerleave", () => {
    tooltip.hidden = true;
  });
  stage.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A touchpad's pinch arrives as small steps with the control key down.
      const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
      steer((view) => view.zoom(Math.exp(-0.002 * pixels), pointerOf(event)));
    },
    { passive: false },
  );
  stage.addEventListener("keydown", onKey);
  byId("zoom-in").onclick = () => steer((view) => view.zoom(ZOOM_STEP, stageMiddle()));
  byId("zoom-out").onclick = () => steer((view) => view.zoom(1 / ZOOM_STEP, stageMiddle()));
  byId("reset").onclick = () => flyTo(scene.view.home);
}
