// Drawing a frame: the current view's points on the screen, and the motion between frames.

import { data, groupOf } from "./data.js";
import { byId } from "./dom.js";
import { paintDots } from "./dots.js";
import { currentFocus } from "./focus.js";
import { paintHaze } from "./haze.js";
import { showLabels } from "./labels.js";
import { findRegions } from "./regions.js";
import { follow, state } from "./state.js";
import { views } from "./views.js";

const FLIGHT_MS = 550;
const SPIN_PER_MS = 0.00012;
// Closer than this, the names of groups give way to those of their members.
const OVERVIEW_ZOOM = 2.2;
const PIXELS_PER_REGION = 25000;
const prefersStill = matchMedia("(prefers-reduced-motion: reduce)");
const allRegions = views.has("2d") ? findRegions(views.get("2d")) : [];
const inSight = new Int32Array(data.drawn);

/** All that the last frame was drawn from. A point that is not drawn has NaN for its `screen.x`. */
export const scene = {
  screen: {
    x: new Float32Array(data.drawn),
    y: new Float32Array(data.drawn),
    size: new Float32Array(data.drawn),
  },
};

let frameRequest = 0;
/** A camera move, and a slide from where the points were in the previous view. */
let flight = null;
let morph = null;
/** The time of the last frame, while the 3D view turns by itself. */
let spunAt = null;
let labelledZoom = null;

function progress(motion, now) {
  const share = prefersStill.matches
    ? 1
    : Math.max(0, Math.min(1, (now - motion.began) / FLIGHT_MS));
  return share * share * (3 - 2 * share);
}

function moveCamera(now) {
  const { camera } = scene.view;
  if (flight) {
    const share = progress(flight, now);
    const { from, to } = flight;
    // Widths of view are blended rather than zooms, so that the target never leaves the screen.
    for (const name of Object.keys(to))
      if (to[name] !== from[name]) camera[name] = from[name] + share * (to[name] - from[name]);
    camera.zoom = 1 / (1 / from.zoom + share * (1 / to.zoom - 1 / from.zoom));
    if (share === 1) flight = null;
  }
  if (spunAt !== null) {
    camera.yaw = (camera.yaw + Math.min(now - spunAt, 50) * SPIN_PER_MS) % (2 * Math.PI);
    spunAt = now;
  }
}

function placePoints(now) {
  const { screen, view, width, height } = scene;
  screen.x.fill(NaN);
  view.project(screen);
  const rest = morph ? 1 - progress(morph, now) : 0;
  if (!rest) morph = null;
  const inFocus = new Set(scene.focus.ids);
  let count = 0;
  for (const id of view.ids) {
    if (state.groups.size && !state.groups.has(groupOf[id]) && !inFocus.has(id)) screen.x[id] = NaN;
    if (morph && !Number.isNaN(morph.x[id])) {
      screen.x[id] += rest * (morph.x[id] - screen.x[id]);
      screen.y[id] += rest * (morph.y[id] - screen.y[id]);
    }
    if (screen.x[id] >= 0 && screen.x[id] < width && screen.y[id] >= 0 && screen.y[id] < height)
      inSight[count++] = id;
  }
  scene.visible = inSight.subarray(0, count);
}

function drawFrame(now) {
  frameRequest = 0;
  if (!scene.area) return;
  moveCamera(now);
  placePoints(now);
  const { view } = scene;
  const context = byId("dots").getContext("2d");
  context.clearRect(0, 0, scene.width, scene.height);
  view.drawBackdrop(context, scene);
  paintDots(context, scene);
  const hasHaze = state.view !== "disk" && data.groups.length > 1;
  byId("haze").hidden = !hasHaze;
  if (hasHaze) paintHaze(byId("haze"), scene);
  const isOverview = state.view === "2d" && view.camera.zoom < OVERVIEW_ZOOM && !scene.isFocused;
  scene.regions = isOverview ? allRegions.slice(0, scene.area / PIXELS_PER_REGION) : [];
  showLabels(scene, labelledZoom === view.camera.zoom);
  labelledZoom = flight || morph ? null : view.camera.zoom;
  if (flight || morph || spunAt !== null) redraw();
}

export function redraw() {
  frameRequest ||= requestAnimationFrame(drawFrame);
}

export function flyTo(camera) {
  flight = { from: { ...scene.view.camera }, to: camera, began: performance.now() };
  redraw();
}

/** The reader takes the camera. */
export function stopMoving() {
  flight = spunAt = null;
}

function measureStage() {
  const { clientWidth: width, clientHeight: height, offsetTop } = byId("stage");
  const floating = ["views", "tools", "hint"].map(byId).filter((node) => node.offsetWidth);
  const covered = floating.map((node) => ({
    x: node.offsetLeft,
    y: node.offsetTop - offsetTop,
    width: node.offsetWidth,
    height: node.offsetHeight,
  }));
  Object.assign(scene, { width, height, covered, area: width * height });
  Object.assign(byId("dots"), {
    width: width * devicePixelRatio,
    height: height * devicePixelRatio,
  });
  byId("dots").getContext("2d").scale(devicePixelRatio, devicePixelRatio);
  for (const view of views.values()) view.resize(width, height);
  labelledZoom = null;
  redraw();
}

function changeView(view) {
  if (scene.visible)
    morph = { x: scene.screen.x.slice(), y: scene.screen.y.slice(), began: performance.now() };
  flight = null;
  spunAt = state.view === "3d" && !prefersStill.matches ? performance.now() : null;
  scene.view = view;
  byId("hint").textContent = view.hint;
  measureStage();
}

export function startStage() {
  byId("labels").lang = data.language;
  follow(["dark"], () => {
    const { color, backgroundColor } = getComputedStyle(byId("stage"));
    Object.assign(scene, {
      ink: color,
      paper: backgroundColor,
      colours: data.groups.map((group) => (state.dark ? group.dark : group.light)),
    });
    redraw();
  });
  follow(["view", "selected", "known", "panel", "groups", "lookedUp"], ({ stay }) => {
    if (scene.view !== views.get(state.view)) changeView(views.get(state.view));
    scene.focus = currentFocus();
    scene.isFocused = scene.focus.ids.length > 0;
    labelledZoom = null;
    if (!stay && scene.focus.chosen >= 0) flyTo(scene.view.aim(scene.focus.ids));
    redraw();
  });
  new ResizeObserver(measureStage).observe(byId("stage"));
}
