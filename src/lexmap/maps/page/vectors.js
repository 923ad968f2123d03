// Cosines, sums and analogies among the keys on the map, from their real vectors.

import { data, unpack } from "./data.js";

const UNIT = 32767;

function vectorOf(id) {
  return unpack(data.vectors).subarray(id * data.dim, (id + 1) * data.dim);
}

function dotWith(query, id) {
  const vectors = unpack(data.vectors);
  let sum = 0;
  for (let i = 0, at = id * query.length; i < query.length; i++) sum += query[i] * vectors[at + i];
  return sum / UNIT;
}

export const cosine = (a, b) => dotWith(vectorOf(a), b) / UNIT;

/** The `{id, score}` nearest to a sum of `{id, sign}`, without the terms. None if they cancel out. */
export function nearestToSum(terms, k = 10) {
  const query = new Float64Array(data.dim);
  for (const { id, sign } of terms)
    vectorOf(id).forEach((value, i) => {
      query[i] += sign * value;
    });
  const length = Math.hypot(...query);
  const given = new Set(terms.map((term) => term.id));
  const best = [];
  for (let id = 0; length && id < data.withVectors; id++) {
    const score = dotWith(query, id) / length;
    if (given.has(id) || score <= best[k - 1]?.score) continue;
    best.push({ id, score });
    best.sort((a, b) => b.score - a.score).splice(k);
  }
  return best;
}
