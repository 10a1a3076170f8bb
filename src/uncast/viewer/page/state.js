// All of the page's state. Only `update` changes it, and every view draws itself from it.
import { count } from "./dom.js";

export const state = {
  // From the server, which keeps the edits and their history.
  options: { defaults: { region: [] }, help: {}, limits: {}, methods: {}, editors: [] },
  album: { title: "", photos: [], problems: [], unseen: 0, undo: null, redo: null, job: null },
  reading: null, // The current photo's light and size, or why there is none.

  current: null, // A photo's id.
  selection: new Set(), // Always holds the current photo.
  anchor: null, // Where a range of selected photos starts.
  order: "scene", // Or "doubt" or "change".
  draft: {}, // Changes that the server has not saved yet, as while a slider is dragged.
  sliding: false,
  exportAs: "", // An editor's name for its sidecars, or nothing for files.

  split: 50,
  peeking: false,
  showsMap: false,
  comparing: false,
  zoomed: false,
  pan: { x: 0.5, y: 0.5 }, // At 100%, the share of the hidden part that lies to the left and above.
  picking: false,
  aim: { x: 0.5, y: 0.5 }, // The keyboard's crosshair, in shares of the stage.
  dropping: false,

  messages: [],
  dismissedJob: null,
};

const watchers = [];

export function update(changes) {
  Object.assign(state, changes);
  for (const watcher of watchers) watcher();
}

// Calls `draw` after every update.
export function watch(draw) {
  watchers.push(draw);
}

// Calls `work` whenever `key()` changes. Changes that come while it runs become one more run afterwards.
export function follow(key, work) {
  let done;
  let running = false;
  watch(async () => {
    if (running) return;
    running = true;
    try {
      while (done !== JSON.stringify(key())) {
        done = JSON.stringify(key());
        await work();
      }
    } finally {
      running = false;
    }
  });
}

export function currentPhoto() {
  return state.album.photos.find((photo) => photo.id === state.current);
}

export function currentEdit() {
  return { ...state.options.defaults, ...currentPhoto()?.edit, ...state.draft };
}

// Where the current photo's light comes from, if not from a method.
export function otherSource() {
  const edit = currentEdit();
  if (edit.kelvin != null) return "Set by hand";
  if (edit.light || edit.reference) return "Shared between photos";
  if (edit.chart) return "From a colour chart";
  if (edit.region.length) return `From ${count(edit.region.length, "grey point")}`;
  return "";
}

// Changes whenever the current photo would look different.
export function currentLook() {
  return [state.current, currentPhoto()?.stamp, state.draft];
}

// What `reading` says, unless it is still about the photo before.
export function currentReading() {
  return state.reading?.photo === state.current ? state.reading : {};
}

const LAST = Number.MAX_SAFE_INTEGER;
const RANKS = {
  scene: (photo) => photo.scene ?? LAST,
  doubt: (photo) => photo.confidence ?? LAST,
  change: (photo) => -(photo.change ?? -LAST),
};

export function orderedPhotos() {
  const rank = RANKS[state.order];
  return state.album.photos.toSorted((a, b) => rank(a) - rank(b));
}

export function allIds() {
  return state.album.photos.map((photo) => photo.id);
}

// The photos that "Apply" reaches: the selection, or all of them when only one is selected.
export function targetIds() {
  return state.selection.size > 1 ? [...state.selection] : allIds();
}
