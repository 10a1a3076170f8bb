// The row of thumbnails, by scene. They load one at a time as they come into view, so sliders never wait for them.
import { $, count, element, fill, percent, press } from "./dom.js";
import { choose, extendTo, selectAll, selectScene, toggle, toggleOrder } from "./selection.js";
import { picture } from "./server.js";
import { follow, orderedPhotos, state, watch } from "./state.js";

const strip = $("strip");
const cells = new Map(); // A button for each photo's id.
const inView = new Set();
let isLoading = false;
let drawn = [];

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) inView.add(target);
    else inView.delete(target);
  }
  loadThumbnails();
}, { root: strip, rootMargin: "0px 300px" });

async function loadThumbnails() {
  if (isLoading) return;
  isLoading = true;
  const nextStale = () => [...inView].find((cell) => cell.dataset.loaded !== cell.dataset.stamp);
  for (let cell = nextStale(); cell; cell = nextStale()) {
    cell.dataset.loaded = cell.dataset.stamp;
    try {
      await fill(cell.firstChild, await picture(cell.value, "after", "thumbnail"));
    } catch {
      cell.firstChild.removeAttribute("src"); // Choosing the photo shows why.
    }
  }
  isLoading = false;
}

function makeCell({ id, name }) {
  const cell = element("button", { className: "cell", value: id, title: name, ariaLabel: name });
  cell.append(element("img", { alt: "", draggable: false }), element("span"));
  cell.onclick = (event) => {
    if (event.shiftKey) extendTo(id);
    else if (event.ctrlKey || event.metaKey) toggle(id);
    else choose(id);
  };
  cells.set(id, cell);
  observer.observe(cell);
  return cell;
}

const cellOf = (photo) => cells.get(photo.id) ?? makeCell(photo);

function group(title, photos, onclick) {
  const heading = element("button", { className: "scene", tabIndex: -1, disabled: !onclick, onclick }, title);
  return element("section", { ariaLabel: title }, heading, element("div", {}, ...photos.map(cellOf)));
}

function groups() {
  const photos = orderedPhotos();
  if (state.order === "doubt") return [group("Least sure first", photos)];
  if (state.order === "change") return [group("Largest change first", photos)];
  return [...Map.groupBy(photos, (photo) => photo.scene)].map(([scene, members]) => {
    const title = scene === null ? "Not sorted into a scene" : `Scene ${scene}`;
    return group(`${title} · ${count(members.length, "photo")}`, members, () => selectScene(scene));
  });
}

function layOut() {
  const hadFocus = strip.contains(document.activeElement);
  const wasInView = inView.has(cells.get(state.current));
  const { scrollLeft } = strip;
  strip.replaceChildren(...groups());
  strip.scrollLeft = scrollLeft;
  if (wasInView) showCurrent();
  if (hadFocus) cells.get(state.current)?.focus({ preventScroll: true });
}

function badge(photo) {
  if (photo.error) return "unreadable";
  if (state.order === "change") return photo.change === null ? "" : `ΔE ${photo.change.toFixed(1)}`;
  return photo.confidence === null ? "" : `${percent(photo.confidence)} sure`;
}

// Thousands of cells are too many to touch at each step of a slider, so only those that differ are.
function drawCells() {
  const sources = [state.album, state.selection, state.order];
  if (sources.every((source, index) => source === drawn[index])) return;
  drawn = sources;
  for (const photo of state.album.photos) {
    const cell = cellOf(photo);
    const [isCurrent, isSelected] = [photo.id === state.current, state.selection.has(photo.id)];
    const look = [isCurrent, isSelected, photo.stamp, badge(photo)].join();
    if (cell.dataset.look === look) continue;
    Object.assign(cell.dataset, { look, stamp: photo.stamp });
    Object.assign(cell, { ariaCurrent: String(isCurrent), tabIndex: isCurrent ? 0 : -1 });
    press(cell, isSelected);
    cell.classList.toggle("edited", Boolean(photo.edit));
    cell.lastChild.textContent = badge(photo);
  }
  loadThumbnails();
}

// Scrolls the strip alone: in a narrow window the page scrolls too, and must stay where it is.
function showCurrent() {
  const cell = cells.get(state.current);
  if (!cell) return;
  const { left, right, width } = cell.getBoundingClientRect();
  strip.scrollLeft += Math.min(0, left - width) + Math.max(0, right + width - strip.clientWidth);
  if (strip.contains(document.activeElement)) cell.focus({ preventScroll: true });
}

function drawBar() {
  const { photos, unseen, edits } = state.album;
  const progress = unseen ? `${unseen.toLocaleString("en")} still to look at` : "edits are saved";
  $("census").textContent = `${count(photos.length, "photo")} · ${progress}`;
  $("census").title = edits ?? "";
  press($("by-doubt"), state.order === "doubt");
  press($("by-change"), state.order === "change");
}

$("select-scene").onclick = () => selectScene();
$("select-all").onclick = selectAll;
$("by-doubt").onclick = () => toggleOrder("doubt");
$("by-change").onclick = () => toggleOrder("change");
strip.onwheel = (event) => { strip.scrollLeft += event.deltaY; };

// Scenes and figures change only as photos are added or looked at.
follow(() => [state.order, state.album.photos.length, state.album.sortings], layOut);
watch(drawCells);
watch(drawBar);
follow(() => [state.current, state.order], showCurrent);
