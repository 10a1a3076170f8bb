// Messages. Good news fades, and a problem stays until it is dismissed.
import { $, element } from "./dom.js";
import { follow, state, update } from "./state.js";

export const FADE_MS = 5000;

function dismiss(text) {
  update({ messages: state.messages.filter((message) => message.text !== text) });
}

function add(text, isProblem) {
  if (state.messages.some((message) => message.text === text)) return;
  update({ messages: [...state.messages, { text, isProblem }] });
}

export function warn(text) {
  add(text, true);
}

export function tell(text) {
  add(text, false);
  setTimeout(() => dismiss(text), FADE_MS);
}

// Progress stays in view for as long as the work runs.
export function dismissJob() {
  const { job } = state.album;
  if (job && !job.running) update({ dismissedJob: job.id });
}

export function dismissAll() {
  dismissJob();
  update({ messages: [] });
}

function notice({ text, isProblem }) {
  return element(
    "div",
    { className: isProblem ? "notice problem" : "notice" },
    element("p", {}, text),
    element("button", { ariaLabel: "Dismiss", onclick: () => dismiss(text) }, "✕"),
  );
}

follow(() => state.messages, () => $("messages").replaceChildren(...state.messages.map(notice)));
