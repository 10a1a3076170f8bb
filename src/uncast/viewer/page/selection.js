// Which photo is shown, and which photos a change reaches.
import { allIds, currentPhoto, orderedPhotos, state, update } from "./state.js";

function select(current, ids, anchor = current) {
  update({ current, selection: new Set([current, ...ids]), anchor, draft: {}, picking: false });
}

export function choose(id) {
  select(id, []);
}

// Selects every photo from the last one that was chosen alone to this one.
export function extendTo(id) {
  const ids = orderedPhotos().map((photo) => photo.id);
  const ends = [ids.indexOf(state.anchor), ids.indexOf(id)];
  select(id, ids.slice(Math.min(...ends), Math.max(...ends) + 1), state.anchor);
}

export function toggle(id) {
  const others = [...state.selection].filter((selected) => selected !== id);
  if (!state.selection.has(id)) select(state.current, [...others, id]);
  else if (others.length) select(id === state.current ? others[0] : state.current, others);
}

export function selectScene(scene = currentPhoto()?.scene) {
  const ids = state.album.photos.filter((photo) => photo.scene === scene).map((photo) => photo.id);
  if (ids.length) select(ids.includes(state.current) ? state.current : ids[0], ids);
}

export function selectAll() {
  if (state.current) select(state.current, allIds());
}

// Moves along the filmstrip, stopping at its ends.
export function step(distance, extending) {
  const photos = orderedPhotos();
  if (!photos.length) return;
  const wanted = photos.findIndex((photo) => photo.id === state.current) + distance;
  const { id } = photos[Math.min(photos.length - 1, Math.max(0, wanted))];
  if (extending) extendTo(id);
  else choose(id);
}

// Sorts the filmstrip this way and goes to its start or, if it is sorted so already, returns to scenes.
export function toggleOrder(order) {
  update({ order: state.order === order ? "scene" : order });
  if (state.order === order) step(-Infinity);
}
