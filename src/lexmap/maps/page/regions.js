// Where to write each group's name: in the thick of its points.

import { data, groupOf } from "./data.js";

const SAMPLE = 120;
const FEWEST_POINTS = 400;

/** `{group, ids}` for the groups that hold together in the flat map; `ids` are the thick. */
export function findRegions(cloud) {
  if (cloud.ids.length < FEWEST_POINTS || data.groups.length < 2) return [];
  const samples = data.groups.slice(0, 40).map(() => []);
  for (const id of cloud.ids) {
    // Members are taken evenly from the common to the rare.
    const sample = samples[groupOf[id]];
    if (sample && sample.length <= (SAMPLE * id) / cloud.ids.length) sample.push(id);
  }
  const isNear = (a, b) =>
    Math.hypot(cloud.at(a, 0) - cloud.at(b, 0), cloud.at(a, 1) - cloud.at(b, 1)) < 0.22;
  return samples.flatMap((sample, group) => {
    const crowds = sample.map((id) => sample.filter((other) => isNear(id, other)));
    const ids = crowds.reduce(
      (largest, crowd) => (crowd.length > largest.length ? crowd : largest),
      [],
    );
    return ids.length >= Math.max(5, sample.length / 5) ? [{ group, ids }] : [];
  });
}
