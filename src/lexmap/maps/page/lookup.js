// The look-up panel: the cosine of two keys, analogies and sums.

import { data } from "./data.js";
import { bar, byId, choices, element, note, scoreList, section, theirText } from "./dom.js";
import { attachPicker } from "./picker.js";
import { resolveKey } from "./search.js";
import { update } from "./state.js";
import { cosine, nearestToSum } from "./vectors.js";

// Each question keeps what was typed into it. A term without a `lead` shows its sign instead.
const QUESTIONS = {
  similarity: {
    help: "How alike are two of them? 1 is the same direction, and 0 is unrelated.",
    terms: [{ lead: "" }, { lead: "and" }],
  },
  analogy: {
    help: "A is to B as C is to what?",
    terms: [
      { lead: "", sign: -1 },
      { lead: "is to", sign: 1 },
      { lead: "as", sign: 1 },
    ],
  },
  sum: {
    help: "Add meanings together, or press a sign to take one away.",
    terms: [{ sign: 1 }, { sign: 1 }, { sign: -1 }],
  },
};
let question = "similarity";

function signButton(term) {
  const button = element("button", { title: "Add or subtract" });
  const show = () => {
    button.textContent = term.sign > 0 ? "+" : "−";
  };
  button.onclick = () => {
    term.sign *= -1;
    show();
    showAnswer();
  };
  show();
  return button;
}

function termField(term, place) {
  const letter = String.fromCharCode(65 + place);
  const input = element("input", {
    value: term.text ?? "",
    placeholder: letter,
    "aria-label": `Key ${letter}`,
  });
  const lead = "lead" in term ? element("span", {}, term.lead) : signButton(term);
  const field = element("div", { class: "term" }, lead, element("div", { class: "picker" }, input));
  const read = () => {
    term.text = input.value;
    showAnswer();
  };
  input.addEventListener("input", read);
  attachPicker(input, data.withVectors, (id) => {
    input.value = data.keys[id];
    read();
    field.nextElementSibling?.querySelector("input")?.focus();
  });
  return field;
}

function showTerms() {
  const { terms } = QUESTIONS[question];
  byId("terms").replaceChildren(...terms.map(termField));
  if (question === "sum" && terms.length < 26) {
    const addTerm = () => {
      terms.push({ sign: 1 });
      showTerms();
      byId("terms").querySelectorAll("input")[terms.length - 1].focus();
    };
    byId("terms").append(element("button", { class: "link", onclick: addTerm }, "Add another"));
  }
  showAnswer();
}

/** What to show, and which keys to mark on the map beside the terms. */
function answerTo(given) {
  const { help, terms } = QUESTIONS[question];
  const unknown = given.find((term) => term.id < 0);
  if (unknown) return { shown: [note("“", theirText(unknown.text), "” is not on this map.")] };
  if (given.length < (question === "sum" ? 1 : terms.length)) return { shown: [note(help)] };
  const [a, b] = given.map((term) => term.id);
  if (question === "similarity") {
    const score = cosine(a, b);
    const names = note(
      "The cosine of ",
      theirText(data.keys[a]),
      " and ",
      theirText(data.keys[b]),
      ".",
    );
    return { shown: [element("p", { id: "cosine" }, score.toFixed(3)), bar(score), names] };
  }
  const nearest = nearestToSum(given);
  if (!nearest.length) return { shown: [note("Nothing is left to compare with.")] };
  const title = question === "sum" ? "Nearest to the sum" : "is to";
  return { shown: [section("results", title, "on this map", scoreList(nearest))], marked: nearest };
}

function showAnswer() {
  const typed = QUESTIONS[question].terms.filter((term) => term.text?.trim());
  const given = typed.map((term) => ({ ...term, id: resolveKey(term.text) }));
  const { shown, marked = [] } = answerTo(given);
  byId("answer").replaceChildren(...shown);
  update(
    { lookedUp: [...given, ...marked].map((one) => one.id).filter((id) => id >= 0) },
    { stay: true },
  );
}

export function startLookup() {
  const press = choices(byId("questions"), "question", ask);
  function ask(chosen) {
    question = chosen;
    press(chosen);
    showTerms();
  }
  ask(question);
}
