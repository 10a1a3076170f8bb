// What the user can ask of the server. Requests go one after another, so that their answers come in order.
import { count } from "./dom.js";
import { dismissJob, tell, warn } from "./notices.js";
import { choose } from "./selection.js";
import { get, post, upload } from "./server.js";
import { allIds, state, targetIds, update } from "./state.js";

const POLL_MS = 400;
let queue = Promise.resolve();
let nextPoll;

function inTurn(work) {
  queue = queue.then(work).catch((error) => warn(error.message));
  return queue;
}

// Takes the server's word on the album, and keeps asking for as long as it is busy.
function adopt({ album }) {
  update({ album });
  clearTimeout(nextPoll);
  if (album.unseen || album.job?.running) nextPoll = setTimeout(refresh, POLL_MS);
}

export function send(path, body) {
  return inTurn(async () => adopt(await post(path, body)));
}

export function refresh() {
  return inTurn(async () => adopt(await get("/album")));
}

// Shows changes without saving them.
export function preview(changes) {
  update({ draft: { ...state.draft, ...changes }, sliding: true });
}

// Saves changes to the selected photos. If the server refuses them, nothing changes.
export async function change(changes) {
  const { draft } = state;
  update({ sliding: false });
  await send("/change", { photo: state.current, photos: [...state.selection], changes });
  if (state.draft === draft) update({ draft: {} });
}

export const pickGrey = (point) => send("/grey", { photo: state.current, photos: [...state.selection], ...point });
export const reset = () => send("/reset", { photos: [...state.selection] });
export const copySettings = () => send("/copy", { photo: state.current, photos: targetIds() });
export const shareLight = () => send("/share", { photo: state.current, photos: targetIds() });
export const matchScenes = () => send("/match", { photos: targetIds() });
export const exportSelection = () => send("/export", { photos: [...state.selection], editor: state.exportAs });
export const exportAll = () => send("/export", { photos: allIds(), editor: state.exportAs });

// A step may be about photos that are out of view, so it is named.
function retrace(direction, verb) {
  return inTurn(async () => {
    const step = state.album[direction];
    adopt(await post(`/${direction}`));
    if (!step) return;
    dismissJob(); // Its summary may be of the very step that was undone.
    tell(`${verb}: ${step}`);
  }).then(refresh); // A step that is refused for some photos is still taken for the rest.
}

export const undo = () => retrace("undo", "Undone");
export const redo = () => retrace("redo", "Redone");

export async function addFiles(files) {
  const added = [];
  for (const file of files) {
    await inTurn(async () => {
      const answer = await upload(file);
      adopt(answer);
      added.push(answer.photo);
    });
  }
  if (!added.length) return;
  choose(added[0]);
  tell(`Added ${count(added.length, "photo")} to ${state.album.added}`);
}
