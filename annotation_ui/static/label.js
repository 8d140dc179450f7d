// The labelling view: a chat with one remark highlighted, and a key for each justification.

import { bubble, byId, element, onKey } from "./dom.js";
import { session, start } from "./session.js";

const buttons = [...document.querySelectorAll("[data-choice]")];
const labelOf = (choice) => buttons.find((button) => button.dataset.choice === choice)?.dataset.label;
const SIGNS = { good: "✓", bad: "✕" };

// The draft also holds `at`, the remark on show (past the last: the review), and `history`.
let draft;
let bubbles;
let explaining = false;

const remarks = () => draft.task.candidates;
const reviewing = () => draft.at === remarks().length;
const focusChat = () => byId("chat").focus({ preventScroll: true, focusVisible: false });

function blank({ candidates }) {
  return { choices: candidates.map(() => null), notes: candidates.map(() => ""), at: 0, history: [] };
}

function show(shown) {
  draft = shown;
  explaining = false;
  bubbles = draft.task.turns.map(bubble);
  byId("chat").replaceChildren(...bubbles);
  byId("chat").scrollTop = 0;
  const steps = remarks().map((_, index) => element("button", { onclick: () => go(index) }));
  byId("steps").replaceChildren(...steps);
  render();
  if (!reviewing()) focusChat();
}

function render() {
  const hadFocus = document.activeElement;
  renderSteps();
  byId("judging").hidden = reviewing();
  byId("reviewing").hidden = !reviewing();
  byId("back").disabled = draft.at === 0;
  byId("undo").disabled = !draft.history.length && byId("previous").hidden;
  byId("suggest").disabled = reviewing() || draft.task.stage !== "work";
  if (reviewing()) renderReview();
  else renderRemark();
  renderChat();
  if (reviewing()) byId("submit").focus();
  else if (explaining) byId("feedback-next").focus();
  else if (!hadFocus.checkVisibility() || hadFocus.disabled) focusChat();
}

function renderSteps() {
  [...byId("steps").children].forEach((step, index) => {
    const choice = draft.choices[index];
    step.className = labelOf(choice) ?? "";
    step.textContent = SIGNS[labelOf(choice)] ?? index + 1;
    step.ariaLabel = `Remark ${index + 1}: ${choice ?? "not labelled"}`;
    step.ariaCurrent = index === draft.at ? "step" : null;
  });
}

function renderChat() {
  const remark = remarks()[draft.at];
  draft.task.turns.forEach(({ number, text }, index) => {
    const here = number === remark?.turn;
    const mark = here && element("mark", {}, remark.text);
    const parts = !here ? [text] : remark.position === "beginning" ? [mark, " ", text] : [text, " ", mark];
    bubbles[index].classList.toggle("current", here);
    bubbles[index].lastChild.replaceChildren(...parts);
  });
  scrollToRemark(matchMedia("(prefers-reduced-motion)").matches ? "instant" : "smooth");
}

// The reply sits low in the frame, so that the turns which lead to it stay in view.
// If it is too long for that, the remark itself comes first.
function scrollToRemark(behavior) {
  const mark = byId("chat").querySelector("mark");
  if (!mark) return;
  const [frame, reply, remark] = [byId("chat"), mark.parentNode, mark].map((node) => node.getBoundingClientRect());
  const top = Math.min(reply.bottom - frame.top - frame.height * 0.85, remark.top - frame.top - 12);
  byId("chat").scrollBy({ top, behavior });
}

function renderRemark() {
  const { text, position, label, why } = remarks()[draft.at];
  const choice = draft.choices[draft.at];
  const place = position === "beginning" ? "before" : "after";
  byId("question").textContent = `Remark ${draft.at + 1} of ${remarks().length}, said ${place} the reply`;
  byId("remark").textContent = text;
  for (const button of buttons) button.ariaPressed = String(button.dataset.choice === choice);
  byId("wording").value = draft.notes[draft.at];
  byId("wording-row").hidden = !draft.notes[draft.at];
  byId("choices").hidden = explaining;
  byId("feedback").hidden = !explaining;
  if (explaining) {
    const agreed = labelOf(choice) === label;
    byId("feedback").className = agreed ? "good" : "bad";
    byId("feedback-text").textContent = `${agreed ? "Yes, this one is" : "We would call this one"} ${label}. ${why}`;
  }
}

function renderReview() {
  const lines = remarks().map(({ text }, index) => {
    const label = labelOf(draft.choices[index]);
    const verdict = element("span", { className: `verdict ${label}` }, `${SIGNS[label]} ${draft.choices[index]}`);
    return element("li", {}, element("button", { onclick: () => go(index) }, element("span", {}, text), verdict));
  });
  byId("review").replaceChildren(...lines);
}

function go(index) {
  const missing = draft.choices.indexOf(null);
  if (index < 0 || index > remarks().length) return;
  draft.at = index === remarks().length && missing >= 0 ? missing : index;
  explaining = false;
  session.changed();
  render();
}

function moveOn() {
  const missing = draft.choices.indexOf(null, draft.at);
  go(missing < 0 ? remarks().length : missing);
}

function choose(choice) {
  if (reviewing() || explaining) return;
  draft.history.push([draft.at, draft.choices[draft.at]]);
  draft.choices[draft.at] = choice;
  explaining = draft.task.stage === "practice";
  if (!explaining) return moveOn();
  session.changed();
  render();
}

function undo() {
  if (!draft.history.length) return session.reopenLast();
  const [index, choice] = draft.history.pop();
  draft.choices[index] = choice;
  go(index);
}

function suggest() {
  if (byId("suggest").disabled) return;
  byId("wording-row").hidden = false;
  byId("wording").value ||= remarks()[draft.at].text;
  byId("wording").select();
  byId("wording").focus();
}

new ResizeObserver(() => scrollToRemark("instant")).observe(byId("chat"));
for (const button of buttons) button.onclick = () => choose(button.dataset.choice);
byId("back").onclick = () => go(draft.at - 1);
byId("undo").onclick = undo;
byId("suggest").onclick = suggest;
byId("feedback-next").onclick = moveOn;
byId("submit").onclick = session.submit;
byId("wording").oninput = ({ target }) => {
  draft.notes[draft.at] = target.value;
  session.changed();
};
byId("wording").onkeydown = ({ key }) => {
  if (key === "Enter" || key === "Escape") focusChat();
};

onKey((key, event) => {
  const button = buttons.find(({ dataset }) => dataset.key === key);
  if (button) choose(button.dataset.choice);
  else if (key === "arrowleft") go(draft.at - 1);
  else if (key === "arrowright") go(draft.at + 1);
  else if (key === "z" || key === "backspace") undo();
  else if (key === "w") suggest();
  else if (key === "enter" && reviewing() && !event.target.matches("button")) session.submit();
  else return false;
});

start({ noun: "chat", blank, show });
