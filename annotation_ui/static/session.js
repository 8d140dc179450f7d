// Fetches tasks, keeps unsent answers on this device, and sends them until the server has them.

import { byId, onKey } from "./dom.js";

const app = byId("app");
const storageKey = `accentor-${app.dataset.me}`;
const POLL_MS = 15000;

// A draft is {task, revision, choices, notes, sending}. `active` is the one for the current task,
// `last` the one last submitted, and `correction` a reopened copy of that.
let saved = {};
let view;
let timer;
let renewedAt = 0;

function save() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(saved));
  } catch {
    // Storage is off or full: the answers still live in this page.
  }
}

function load() {
  try {
    saved = JSON.parse(localStorage.getItem(storageKey)) ?? {};
  } catch {
    saved = {};
  }
}

function banner(text) {
  byId("banner").textContent = text;
  byId("banner").hidden = !text;
}

function post(path, body) {
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  return fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": app.dataset.csrf },
    body: JSON.stringify(body, wellFormed),
    signal: AbortSignal.timeout(30000),
  });
}

// Resolves with the server's reply, however long that takes. A refusal has `error`.
async function call(path, body = {}) {
  clearTimeout(timer);
  byId("task").inert = byId("rest").inert = true;
  app.ariaBusy = "true";
  for (let delay = 500; ; delay = Math.min(delay * 2, 8000)) {
    try {
      const response = await post(path, body);
      if (response.status < 500 && response.status !== 429) {
        const reply = await response.json();
        byId("task").inert = byId("rest").inert = false;
        app.ariaBusy = "false";
        renewedAt = Date.now();
        banner("");
        return { ...reply, status: response.status };
      }
    } catch {
      // No network, or no server: wait and try again.
    }
    banner("Cannot reach the server. Your answers are kept on this device. Trying again…");
    await new Promise((resolve) => {
      setTimeout(resolve, delay);
      addEventListener("online", resolve, { once: true });
    });
  }
}

const begun = () => (saved.active?.choices.some(Boolean) ? saved.active.task.id : null);
const fetchTask = async () => show(await call("task", { begun: begun() }));

async function submit() {
  const draft = saved.correction ?? saved.active;
  draft.sending = true;
  save();
  const { task, revision, choices, notes } = draft;
  const reply = await call("answer", { id: task.id, revision, choices, notes, begun: begun() });
  draft.sending = false;
  if (!reply.error) {
    saved.last = task.stage === "work" ? draft : null;
    saved[saved.correction ? "correction" : "active"] = null;
  }
  save();
  if (reply.error) edit(draft);
  show(reply);
}

function show(screen) {
  if (screen.error) {
    const signedOut = screen.status !== 422;
    return banner(signedOut ? "Please reload this page. Your answers are kept." : screen.error);
  }
  if (screen.show === "page") return location.reload();
  if (screen.stage) showProgress(screen);
  if (screen.show !== "task") return rest(screen);
  if (saved.active?.task.id !== screen.id) {
    saved.active = { task: screen, revision: 1, ...view.blank(screen) };
    save();
  }
  edit(saved.active);
}

function showProgress({ stage, done, quota }) {
  const titles = { practice: "Practice", qualification: "Short test" };
  const count = quota ? `${done} of ${quota} done` : `${done} ${view.noun}${done === 1 ? "" : "s"} done`;
  byId("progress").textContent = titles[stage] ?? count;
  if (quota) byId("share-done").value = done;
}

function notice({ stage, test }) {
  if (saved.correction) return "You are changing answers that you have already submitted.";
  if (stage === "practice") return "Practice: you get feedback, and nothing counts yet.";
  if (!test) return "";
  if (test.tries === 1) return "This first pair checks your attention.";
  const opening = test.try > 1 ? "Not quite. Reread the guidelines, then take your last try" : "A short test";
  return `${opening}: get ${test.needed} right. Only good or bad counts.`;
}

function edit(draft) {
  byId("rest").hidden = true;
  byId("task").hidden = false;
  byId("notice").textContent = notice(draft.task);
  byId("notice").hidden = !byId("notice").textContent;
  byId("previous").hidden = !saved.last;
  byId("previous").textContent = saved.correction ? "Cancel" : `Last ${view.noun}`;
  view.show(draft);
}

function rest({ show: state, others_hold_work: othersHoldWork }) {
  const wasResting = !byId("rest").hidden;
  const [title, text] =
    state === "paused"
      ? ["Enjoy your break", "Everything that you submitted is saved. You can close this page."]
      : othersHoldWork
        ? ["Nothing for you just now", "Others are doing what is left. If they leave it, it will appear here."]
        : ["All done. Thank you!", "Your answers are saved. If more work arrives, it will appear here."];
  byId("rest-title").textContent = title;
  byId("rest-text").textContent = text;
  byId("carry-on").hidden = state !== "paused";
  byId("correct").hidden = !saved.last;
  byId("task").hidden = true;
  byId("rest").hidden = false;
  if (!wasResting) byId("rest-title").focus();
  if (state !== "paused") timer = setTimeout(poll, POLL_MS);
}

// A page that nobody is looking at takes no seat.
function poll() {
  if (document.hidden) timer = setTimeout(poll, POLL_MS);
  else fetchTask();
}

function toggleCorrection() {
  if (saved.correction) {
    saved.correction = null;
    save();
    fetchTask();
  } else if (saved.last) {
    clearTimeout(timer);
    saved.correction = { ...structuredClone(saved.last), revision: saved.last.revision + 1 };
    save();
    edit(saved.correction);
  }
}

// Saves the draft. While someone is working, their lease is renewed now and then.
function changed() {
  save();
  if (begun() && Date.now() - renewedAt > app.dataset.lease * 250) {
    renewedAt = Date.now();
    post("task", { begun: begun() }).catch(() => {});
  }
}

export const session = { changed, submit, reopenLast: () => saved.correction || toggleCorrection() };

// A view has a `noun`, `blank(task)` for empty answers, and `show(draft)`.
export function start(taskView) {
  view = taskView;
  byId("open-guide").onclick = () => byId("guide").showModal();
  onKey((key) => key === "?" && byId("guide").showModal());
  byId("pause").onclick = async () => app.ariaBusy === "true" || show(await call("pause"));
  byId("carry-on").onclick = () => (saved.correction ? edit(saved.correction) : fetchTask());
  byId("previous").onclick = byId("correct").onclick = toggleCorrection;
  load();
  if ((saved.correction ?? saved.active)?.sending) submit();
  else if (saved.correction) edit(saved.correction);
  else fetchTask();
}
