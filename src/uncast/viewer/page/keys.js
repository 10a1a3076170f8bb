// The keyboard. A button names its own keys in `aria-keyshortcuts`; those without a button are here.
import { dismissAll } from "./notices.js";
import { choose, step } from "./selection.js";
import { state, update } from "./state.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };
let usedPointer = false;

function shortcut(event) {
  const control = event.ctrlKey || event.metaKey ? "Control+" : "";
  return `${control}${event.shiftKey ? "Shift+" : ""}${event.key.toUpperCase()}`;
}

function escape() {
  if (state.picking) update({ picking: false });
  else if (state.comparing || state.zoomed) update({ comparing: false, zoomed: false });
  else if (state.selection.size > 1) choose(state.current);
  else dismissAll();
}

addEventListener("keydown", (event) => {
  usedPointer = false;
  const hasControl = event.ctrlKey || event.metaKey;
  if (event.defaultPrevented || event.altKey || (event.target.matches("select") && !hasControl)) return;
  const keys = shortcut(event);
  const button = document.querySelector(`[aria-keyshortcuts~="${CSS.escape(keys)}"]`);
  if (button) {
    if (!event.repeat) button.click();
  } else if (event.key in STEPS && !hasControl && !event.target.matches("input")) {
    step(STEPS[event.key], event.shiftKey);
  } else if (keys === "B") {
    update({ peeking: true });
  } else if (event.key === "Escape") {
    escape();
  } else {
    return;
  }
  event.preventDefault();
});

for (const type of ["keyup", "blur"]) addEventListener(type, () => state.peeking && update({ peeking: false }));

// A slider or menu that was set with the pointer gives the keys back to the page. One reached by Tab keeps them.
addEventListener("pointerdown", () => { usedPointer = true; });
addEventListener("change", (event) => usedPointer && event.target.blur());
