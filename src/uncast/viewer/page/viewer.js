// The page's state and controls. File names only ever go into textContent and attributes.
import { Filmstrip } from "./filmstrip.js";
import { fill, latest, request } from "./server.js";

const OWN_LIGHT = { source: -1, x: -1, y: -1 };
const FRESH = { method: "auto", local: false, strength: 1, warmth: 0, ...OWN_LIGHT };
const COMPARED = ["auto", "grey-world", "shades-of-grey", "grey-edge", "pca", "greyness-index"];

const $ = (id) => document.getElementById(id);
const pressed = (id) => $(id).ariaPressed === "true";
const press = (id, state = !pressed(id)) => { $(id).ariaPressed = String(state); };

const album = await (await request("/album")).json();
const strip = new Filmstrip($("strip"), choose);
let edits = album.photos.map(() => FRESH);
let current = -1, drawn = -1, hideMessage;

function tell(text) {
  Object.assign($("message"), { textContent: text, hidden: false });
  clearTimeout(hideMessage);
  hideMessage = setTimeout(() => { $("message").hidden = true; }, 6000);
}

function showLight(light) {
  const signed = (value) => `${value > 0 ? "+" : ""}${Math.round(value)}`;
  $("kelvin").textContent = light.kelvin === null ? "–" : `${light.kelvin} K`;
  $("tint").textContent = light.tint === null ? "–" : signed(light.tint);
  $("confidence").textContent = light.confidence === null ? "–" : `${Math.round(light.confidence * 100)}%`;
  $("swatch").style.background = `color(srgb-linear ${light.rgb.join(" ")})`;
}

async function drawMethods(photo, edit) {
  const tiles = [];
  for (const method of COMPARED) {
    const tile = document.createElement("button"), image = Object.assign(new Image(), { alt: "" });
    await fill(image, await request(`/photos/${photo}/after`, { ...edit, ...OWN_LIGHT, method }));
    tile.append(image, method);
    tile.onclick = () => { press("compare", false); change({ ...OWN_LIGHT, method }); };
    tiles.push(tile);
  }
  for (const old of $("methods").querySelectorAll("img")) URL.revokeObjectURL(old.src);
  $("methods").replaceChildren(...tiles);
}

const draw = latest(async () => {
  const photo = current, edit = edits[photo];
  if (!edit) return;
  try {
    if (photo !== drawn) {
      $("stage").hidden = true;
      await fill($("before"), await request(`/photos/${photo}/before`));
      $("stage").style.setProperty("--ratio", $("before").naturalWidth / $("before").naturalHeight);
    }
    const after = await request(`/photos/${photo}/after`, edit);
    showLight(JSON.parse(after.headers.get("X-Light")));
    await fill($("after"), after);
    drawn = photo;
    if (pressed("overlay")) await fill($("light"), await request(`/photos/${photo}/light`, edit));
    if (pressed("compare")) await drawMethods(photo, edit);
    $("stage").hidden = pressed("compare");
  } catch (error) {
    drawn = -1;
    tell(error.message);
  }
  $("light").hidden = !pressed("overlay");
  $("methods").hidden = !pressed("compare");
});

function change(changes) {
  if (current < 0) return;
  const edit = (edits[current] = { ...edits[current], ...changes });
  for (const id of ["method", "strength", "warmth"]) $(id).value = edit[id];
  $("strength-value").textContent = `${Math.round(edit.strength * 100)}%`;
  $("warmth-value").textContent = `${edit.warmth > 0 ? "+" : ""}${edit.warmth} mired`;
  const from = edit.source >= 0 && edit.source !== current ? album.photos[edit.source] : "";
  $("origin").textContent = edit.x >= 0 ? `From a grey point${from && ` in ${from}`}` : from && `From ${from}`;
  press("local", edit.local);
  draw();
}

function choose(photo) {
  if (!edits[photo]) return;
  current = photo;
  $("empty").hidden = true;
  $("name").textContent = `${album.title} / ${album.photos[photo]}`;
  strip.mark(photo);
  change({});
}

function split(percent) {
  $("stage").style.setProperty("--split", `${percent}%`);
}

function picking(state) {
  press("pick", state);
  $("stage").classList.toggle("picking", state);
}

function applyToAll(changes) {
  const edit = { ...edits[current], ...changes };
  edits = edits.map(() => edit);
  tell(`Applied to ${edits.length} photos`);
}

async function exportPhotos(photos) {
  const problems = [];
  let result, done = 0;
  for (const photo of photos) {
    tell(`Exporting ${album.photos[photo]}…`);
    try {
      result = await (await request(`/photos/${photo}/export`, edits[photo], { method: "POST" })).json();
      done++;
      if (result.left_out.length) problems.push(`${result.output}: left out ${result.left_out.join(", ")}`);
    } catch (error) {
      problems.push(error.message);
    }
  }
  const summary = photos.length === 1 && done ? `Exported ${result.output}` : `Exported ${done} of ${photos.length} to ${album.output}`;
  tell([summary, ...problems.slice(0, 3)].join(". "));
}

const actions = {
  overlay() { press("overlay"); draw(); },
  compare() { press("compare"); draw(); },
  async sort() {
    press("sort");
    choose(await strip.sort(() => pressed("sort"), (done, total) => tell(`Looked at ${done} of ${total}`)));
  },
  local: () => change({ ...OWN_LIGHT, local: !pressed("local") }),
  pick: () => picking(!pressed("pick")),
  reset: () => change(FRESH),
  apply: () => applyToAll({}),
  share: () => applyToAll({ source: edits[current].source < 0 ? current : edits[current].source }),
  export: () => exportPhotos([current]),
  "export-all": () => exportPhotos([...edits.keys()]),
};
const KEYS = { m: "overlay", c: "compare", s: "sort", l: "local", g: "pick", r: "reset", a: "apply", A: "share", e: "export", E: "export-all" };
for (const [id, action] of Object.entries(actions)) $(id).onclick = () => current >= 0 && action();

for (const [name, title] of Object.entries(album.methods)) $("method").append(Object.assign(new Option(name), { title }));
$("method").onchange = () => { change({ ...OWN_LIGHT, method: $("method").value }); $("method").blur(); };
for (const id of ["strength", "warmth"]) $(id).oninput = () => change({ [id]: $(id).valueAsNumber });
$("split").oninput = () => split($("split").value);
for (const slider of document.querySelectorAll("input")) slider.onpointerup = () => slider.blur();
$("stage").onclick = (event) => {
  if (!pressed("pick")) return;
  const { left, top, width, height } = $("stage").getBoundingClientRect();
  picking(false);
  change({ source: current, local: false, x: (event.clientX - left) / width, y: (event.clientY - top) / height });
};

onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const key = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  if (step && !event.target.matches("input")) {
    event.preventDefault();
    choose(strip.neighbour(current, step));
  } else if (key === "b") split(100);
  else if (event.key === "Escape") picking(false);
  else if (KEYS[key] && !event.repeat) $(KEYS[key]).click();
};
onkeyup = () => split($("split").value);

ondragover = (event) => { event.preventDefault(); document.body.classList.add("dropping"); };
ondragleave = () => document.body.classList.remove("dropping");
ondrop = async (event) => {
  event.preventDefault();
  ondragleave();
  for (const file of [...event.dataTransfer.files]) {
    try {
      const { photo, name } = await (await request("/photos", { name: file.name }, { method: "POST", body: file })).json();
      // Another tab may have added photos too, and numbers must match the server's.
      if (photo !== edits.length) location.reload();
      album.photos.push(name);
      edits.push(FRESH);
      strip.add(name);
      choose(photo);
    } catch (error) {
      tell(error.message);
    }
  }
};

for (const name of album.photos) strip.add(name);
choose(0);
