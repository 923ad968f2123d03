// Which keys stand out on the map, and which lines join them.

import { hasVector, isDrawn, neighboursOf } from "./data.js";
import { planFor } from "./plan.js";
import { state } from "./state.js";

/** `{ids, chosen, links, steps}`: `chosen` is the selection, and `steps` numbers a path's topics. */
export function currentFocus() {
  const chosen = state.panel === "explore" ? state.selected : -1;
  if (chosen < 0)
    return {
      chosen,
      ids: state.panel === "lookup" ? [...new Set(state.lookedUp)] : [],
      links: [],
      steps: new Map(),
    };
  if (state.view === "disk") {
    const plan = planFor(chosen, state.known).filter((step) => isDrawn(step.id));
    const earlier = plan.filter((step) => step.reason);
    return {
      chosen,
      ids: [chosen, ...earlier.map((step) => step.id)],
      links: earlier.map((step) => [step.id, step.reason.topic]),
      steps: new Map(earlier.map((step) => [step.id, step.number])),
    };
  }
  const nearest = hasVector(chosen) ? neighboursOf(chosen).flatMap((kind) => kind.nearest) : [];
  const ids = nearest.map((neighbour) => neighbour.id).filter(hasVector);
  return { chosen, ids: [chosen, ...ids], links: ids.map((id) => [chosen, id]), steps: new Map() };
}
