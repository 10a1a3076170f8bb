// The current photo, before and after: fitted or at 100%, with its grey points and its map of the light.
import { pickGrey } from "./actions.js";
import { $, clamp, element, fill } from "./dom.js";
import { get, picture } from "./server.js";
import { currentEdit, currentLook, currentPhoto, follow, state, update, watch } from "./state.js";

const AIM_STEP = 0.02;
const PAN_STEP = 0.1;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const stage = $("stage");
let shownBefore; // Which picture the "before" element holds, since only another photo or size changes it.

async function load() {
  const { current: photo, draft, showsMap, zoomed } = state;
  if (!photo) return;
  const size = zoomed ? "full" : "screen";
  try {
    const reading = await get(`/photos/${photo}`, { changes: JSON.stringify(draft) });
    if (photo !== state.current) return;
    const before = JSON.stringify([photo, reading.version, size]);
    const wanted = { before: before !== shownBefore, after: true, light: showsMap };
    const shows = Object.keys(wanted).filter((show) => wanted[show]);
    const blobs = await Promise.all(shows.map((show) => picture(photo, show, size, draft)));
    await Promise.all(shows.map((show, index) => fill($(show), blobs[index])));
    shownBefore = before;
    update({ reading: { photo, zoomed, showsMap, ...reading } });
  } catch (error) {
    update({ reading: { photo, error: error.message } });
  }
}

// Where the whole photo lies, in pixels from the stage's corner. At 100% most of it is outside.
function frame() {
  const { width, height } = stage.getBoundingClientRect();
  if (!state.reading.zoomed) return { left: 0, top: 0, width, height };
  const [fullWidth, fullHeight] = state.reading.size.map((side) => side / devicePixelRatio);
  const left = (width - fullWidth) * state.pan.x;
  const top = (height - fullHeight) * state.pan.y;
  return { left, top, width: fullWidth, height: fullHeight };
}

// A place on the stage, in pixels, as shares of the photo's width and height.
function inPhoto(x, y) {
  const { left, top, width, height } = frame();
  return { x: clamp((x - left) / width), y: clamp((y - top) / height) };
}

function under(event) {
  const { left, top } = stage.getBoundingClientRect();
  return inPhoto(event.clientX - left, event.clientY - top);
}

// With mixed light each grey adds to the others, so picking goes on.
function pick(point) {
  update({ picking: currentEdit().local });
  pickGrey(point);
}

function drag(event) {
  const { width, height } = frame();
  const x = state.pan.x - event.movementX / Math.max(1, width - stage.clientWidth);
  const y = state.pan.y - event.movementY / Math.max(1, height - stage.clientHeight);
  update({ pan: { x: clamp(x), y: clamp(y) } });
}

function onKey(event) {
  const [right, down] = ARROWS[event.key] ?? [];
  const moved = ({ x, y }, step) => ({ x: clamp(x + right * step), y: clamp(y + down * step) });
  const isArrow = right !== undefined;
  if (event.target !== stage) return;
  if (state.picking && event.key === "Enter") {
    pick(inPhoto(state.aim.x * stage.clientWidth, state.aim.y * stage.clientHeight));
  } else if (state.picking && isArrow) {
    update({ aim: moved(state.aim, event.shiftKey ? AIM_STEP / 10 : AIM_STEP) });
  } else if (state.zoomed && isArrow) {
    update({ pan: moved(state.pan, PAN_STEP) });
  } else {
    return;
  }
  event.preventDefault();
}

function mark([x, y, width, height]) {
  const [photoWidth, photoHeight] = state.reading.size;
  const dot = element("span");
  dot.style.left = `${(100 * (x + width / 2)) / photoWidth}%`;
  dot.style.top = `${(100 * (y + height / 2)) / photoHeight}%`;
  return dot;
}

function draw() {
  const { reading, pan, aim } = state;
  const problem = reading?.photo === state.current && reading.error;
  $("placeholder").textContent = currentPhoto() ? problem || "" : "Drop photos here, or add them below";
  stage.hidden = !reading?.size || state.comparing;
  if (stage.hidden) return;
  stage.ariaBusy = String(reading.photo !== state.current);
  stage.classList.toggle("zoomed", reading.zoomed);
  stage.classList.toggle("picking", state.picking);
  const variables = {
    width: reading.size[0] / devicePixelRatio,
    height: reading.size[1] / devicePixelRatio,
    split: state.peeking ? 100 : state.split,
    "pan-x": pan.x,
    "pan-y": pan.y,
    "aim-x": aim.x,
    "aim-y": aim.y,
  };
  for (const [name, value] of Object.entries(variables)) stage.style.setProperty(`--${name}`, value);
  $("split").value = state.split;
  $("light").hidden = !reading.showsMap;
  $("marks").replaceChildren(...(reading.photo === state.current ? currentEdit().region : []).map(mark));
}

// Picking and zooming hand the arrow keys to the stage.
function toggleMode(mode) {
  update({ [mode]: !state[mode], comparing: false });
  if (state.picking || state.zoomed) stage.focus();
}

$("split").oninput = () => update({ split: $("split").valueAsNumber });
$("pick").onclick = () => toggleMode("picking");
$("zoom").onclick = () => toggleMode("zoomed");
stage.onkeydown = onKey;
stage.onclick = (event) => {
  if (state.picking) pick(under(event));
};
stage.ondblclick = (event) => {
  if (!state.picking) update({ zoomed: !state.zoomed, pan: under(event) });
};
stage.onpointerdown = (event) => {
  if (event.target !== $("split")) stage.setPointerCapture(event.pointerId);
};
stage.onpointermove = (event) => {
  if (state.zoomed && !state.picking && stage.hasPointerCapture(event.pointerId)) drag(event);
};

follow(() => [currentLook(), state.zoomed, state.showsMap], load);
watch(draw);
