// Text only ever enters the page as text nodes.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function bubble({ speaker, text }) {
  const who = element("span", { className: "who" }, speaker === "user" ? "User" : "Assistant");
  return element("div", { className: `turn ${speaker}` }, who, element("p", {}, text));
}

// Calls `handle` for single key presses that are not meant for a text field or the browser.
export function onKey(handle) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=radio])");
    const undo = (event.ctrlKey || event.metaKey) && event.key === "z";
    const chord = (event.ctrlKey || event.metaKey || event.altKey) && !undo;
    if (typing || chord || byId("guide").open || byId("task").hidden || byId("task").inert) return;
    // The digit row works on layouts where it needs Shift.
    const key = /^Digit(\d)$/.exec(event.code)?.[1] ?? event.key.toLowerCase();
    if (event.repeat && !key.startsWith("arrow")) {
      if (key === "enter") event.preventDefault();
    } else if (handle(key, event) !== false) {
      event.preventDefault();
    }
  });
}
