// The header and the panel of controls. Their limits and help texts come from the server's `Edit`.
import * as actions from "./actions.js";
import { $, element, percent, press } from "./dom.js";
import { currentEdit, currentPhoto, currentReading, follow, otherSource, state, update, watch } from "./state.js";

const EDITOR_NAMES = { lightroom: "Lightroom", rawtherapee: "RawTherapee" };
const signed = (value) => `${Math.round(value) > 0 ? "+" : ""}${Math.round(value)}`;
const same = (value) => value;

// `position` is a value's place on its slider, and `value` is the inverse. Equal steps in mireds look equal.
const SLIDERS = {
  kelvin: {
    position: (kelvin) => -Math.round(1e6 / kelvin),
    value: (position) => Math.round(-1e6 / position),
    text: (kelvin) => `${Math.round(kelvin)} K`,
  },
  tint: { position: same, value: same, text: signed },
  strength: { position: same, value: same, text: percent },
  warmth: { position: same, value: same, text: (warmth) => `${signed(warmth)} mired` },
};

// Temperature and tint show the light that was found, until they are set.
function sliderValues() {
  const { kelvin, tint, strength, warmth } = currentEdit();
  const { light } = currentReading();
  return { kelvin: kelvin ?? light?.kelvin ?? null, tint: tint ?? light?.tint ?? null, strength, warmth };
}

// Temperature and tint make one light, so moving one fixes the other where it stands.
function slid(name) {
  const moved = { [name]: SLIDERS[name].value($(name).valueAsNumber) };
  const { kelvin, tint } = sliderValues();
  return name === "kelvin" || name === "tint" ? { kelvin, tint, ...moved } : moved;
}

function drawHeader() {
  const { title, undo, redo } = state.album;
  const photo = currentPhoto();
  $("name").textContent = photo ? `${title} / ${photo.name}` : title;
  Object.assign($("undo"), { disabled: !undo, title: `Undo ${undo ?? ""} (Ctrl Z)` });
  Object.assign($("redo"), { disabled: !redo, title: `Redo ${redo ?? ""} (Ctrl Shift Z)` });
  press($("zoom"), state.zoomed);
  press($("overlay"), state.showsMap);
  press($("compare"), state.comparing);
}

function drawLight() {
  const edit = currentEdit();
  const { light, swatch, error } = currentReading();
  const source = otherSource();
  $("swatch").style.background = swatch ? `color(srgb-linear ${swatch.join(" ")})` : "";
  const found = edit.local ? "A map of mixed light" : "Found in this photo";
  $("origin").textContent = error || !state.current ? "None" : source || found;
  $("confidence").textContent = !source && light?.confidence != null ? `${percent(light.confidence)} sure` : "";
  $("method").value = source ? "" : edit.method;
  press($("pick"), state.picking);
  press($("chart"), edit.chart);
  press($("local"), edit.local);
}

function drawMethods() {
  const { methods } = state.options;
  const names = new Set([...(state.reading?.methods ?? []), currentEdit().method]);
  const options = [...names].map((name) => element("option", { value: name, title: methods[name] ?? "" }, name));
  $("method").replaceChildren(element("option", { value: "", disabled: true }, "Choose a method"), ...options);
}

function drawSliders() {
  const isLoading = !currentReading().photo;
  for (const [name, value] of Object.entries(sliderValues())) {
    if (value == null && isLoading) continue;
    const text = value == null ? "–" : SLIDERS[name].text(value);
    Object.assign($(name), { disabled: value == null, ariaValueText: text });
    if (value != null) $(name).value = SLIDERS[name].position(value);
    $(`${name}-value`).textContent = text;
  }
}

function drawTargets() {
  const selected = state.selection.size;
  $("controls").disabled = !state.current;
  $("targets").textContent = selected > 1 ? `The ${selected} selected` : "All photos";
  $("export-label").textContent = selected > 1 ? `Export ${selected}` : "Export";
}

function setUp() {
  const { help, limits, editors } = state.options;
  for (const [name, text] of Object.entries(help)) {
    if ($(name)) $(name).title = text;
  }
  for (const [name, ends] of Object.entries(limits)) {
    const [min, max] = ends.map(SLIDERS[name].position);
    Object.assign($(name), { min, max });
  }
  for (const editor of editors) {
    $("export-as").append(element("option", { value: editor }, `Sidecars for ${EDITOR_NAMES[editor] ?? editor}`));
  }
}

for (const name of Object.keys(SLIDERS)) {
  $(name).oninput = () => actions.preview(slid(name));
  // A slider that is let go where it started sends no change, but has left a draft.
  $(name).onchange = $(name).onpointerup = () => {
    if (state.sliding) actions.change(slid(name));
  };
}
$("method").onchange = () => actions.change({ method: $("method").value });
$("export-as").onchange = () => update({ exportAs: $("export-as").value });
$("chart").onclick = () => actions.change({ chart: !currentEdit().chart });
$("local").onclick = () => actions.change({ local: !currentEdit().local });
$("reset").onclick = actions.reset;
$("copy").onclick = actions.copySettings;
$("share").onclick = actions.shareLight;
$("match").onclick = actions.matchScenes;
$("export").onclick = actions.exportSelection;
$("export-all").onclick = actions.exportAll;
$("undo").onclick = actions.undo;
$("redo").onclick = actions.redo;
$("overlay").onclick = () => update({ showsMap: !state.showsMap, comparing: false });
$("compare").onclick = () => update({ comparing: !state.comparing, picking: false });

follow(() => state.options, setUp);
follow(() => [state.reading?.methods, currentEdit().method], drawMethods);
for (const draw of [drawHeader, drawLight, drawSliders, drawTargets]) watch(draw);
