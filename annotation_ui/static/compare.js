// The ACUTE-Eval view: two chats, a forced choice for each question, and a reason.

import { bubble, byId, element, onKey } from "./dom.js";
import { session, start } from "./session.js";

const SIDES = ["left", "right"];
let draft;

const blank = ({ questions }) => ({ choices: questions.map(() => null), notes: [""] });

function show(shown) {
  draft = shown;
  document.querySelectorAll(".side .chat").forEach((chat, side) => {
    chat.replaceChildren(...draft.task.chats[side].map(bubble));
  });
  byId("sides").style.setProperty("--rows", 1 + Math.max(...draft.task.chats.map((chat) => chat.length)));
  byId("sides").scrollTop = 0;
  byId("questions").replaceChildren(...draft.task.questions.map(question));
  byId("reason").value = draft.notes[0];
  scrollTo(0, 0);
  byId("sides").focus({ preventScroll: true, focusVisible: false }); // so that the arrows scroll
}

function question(text, index) {
  const options = SIDES.map((side, number) => {
    const radio = element("input", { type: "radio", name: `question-${index}`, required: true });
    radio.checked = draft.choices[index] === side;
    radio.onchange = () => {
      draft.choices[index] = side;
      session.changed();
    };
    return element("label", {}, radio, ` Assistant ${number + 1}`);
  });
  return element("fieldset", {}, element("legend", {}, text), ...options);
}

function focusQuestion(index) {
  const group = byId("questions").children[index];
  const target = group ? (group.querySelector(":checked") ?? group.querySelector("input")) : byId("reason");
  target.focus({ preventScroll: Boolean(group) });
}

byId("reason").oninput = ({ target }) => {
  draft.notes[0] = target.value;
  session.changed();
};
byId("votes").onsubmit = (event) => {
  event.preventDefault();
  session.submit();
};

onKey((key, { target }) => {
  const groups = [...byId("questions").children];
  const focused = groups.indexOf(target.closest("fieldset"));
  const index = focused < 0 ? draft.choices.indexOf(null) : focused;
  if (index < 0 || (key !== "1" && key !== "2")) return false;
  groups[index].querySelectorAll("input")[key - 1].click();
  focusQuestion(index + 1);
});

start({ noun: "pair", blank, show });
