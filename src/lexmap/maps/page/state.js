// What the reader has chosen. Every part of the page follows it, and none talks to another.

import { data } from "./data.js";

export const firstView = data.withVectors ? "2d" : "disk";

export const state = {
  view: firstView,
  panel: "explore",
  selected: -1,
  /** The ids of the topics that the learner has ticked. */
  known: new Set(),
  /** The groups that the legend keeps; none means all. */
  groups: new Set(),
  /** The ids of the look-up's terms and answers. */
  lookedUp: [],
  dark: false,
};

const followers = [];

/** Call back now, and whenever one of the named fields is set. */
export function follow(fields, callback) {
  followers.push({ fields, callback });
  callback({});
}

/** `how.stay` keeps the camera still, as after a click on the map itself. */
export function update(changes, how = {}) {
  Object.assign(state, changes);
  for (const { fields, callback } of followers) {
    if (fields.some((field) => field in changes)) callback(how);
  }
}

export function select(id, how) {
  update({ selected: id, panel: "explore" }, how);
}

export function toggle(field, member) {
  const members = new Set(state[field]);
  if (!members.delete(member)) members.add(member);
  update({ [field]: members }, { stay: true });
}
