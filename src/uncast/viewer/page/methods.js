// The current photo as each method that fits it would correct it, side by side.
import { change } from "./actions.js";
import { $, element, fill, press } from "./dom.js";
import { picture } from "./server.js";
import { currentEdit, currentLook, currentReading, follow, otherSource, state, update, watch } from "./state.js";

const offered = () => (state.comparing && currentReading().compared) || [];
const subject = () => [currentLook(), offered()];

function tile(method) {
  const onclick = () => {
    update({ comparing: false });
    change({ method });
  };
  return element("button", { value: method, onclick }, element("img", { alt: "" }), element("span", {}, method));
}

function makeTiles() {
  const contents = JSON.stringify([state.current, offered()]);
  if ($("methods").dataset.contents === contents) return;
  $("methods").dataset.contents = contents;
  for (const image of $("methods").querySelectorAll("img")) URL.revokeObjectURL(image.src);
  $("methods").replaceChildren(...offered().map(tile));
}

async function loadTiles() {
  const { current, draft } = state;
  const wanted = JSON.stringify(subject());
  makeTiles();
  const tiles = [...$("methods").children];
  for (const stale of tiles) stale.ariaBusy = "true";
  for (const button of tiles) {
    if (wanted !== JSON.stringify(subject())) return;
    try {
      await fill(button.firstChild, await picture(current, "after", "tile", { ...draft, method: button.value }));
      Object.assign(button, { disabled: false, title: state.options.methods[button.value] });
    } catch (error) {
      Object.assign(button, { disabled: true, title: error.message });
    }
    button.ariaBusy = "false";
  }
}

function draw() {
  $("methods").hidden = !offered().length;
  const chosen = otherSource() ? null : currentEdit().method;
  for (const button of $("methods").children) press(button, button.value === chosen);
}

follow(subject, loadTiles);
watch(draw);
