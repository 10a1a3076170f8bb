// The row of thumbnails. They load one at a time as they come into view, so the sliders never wait behind them.
import { fill, latest, request } from "./server.js";

export class Filmstrip {
  cells = [];
  #wanted = new Set();
  #confidences = new Map();

  constructor(element, choose) {
    this.element = element;
    this.choose = choose;
    const loadWanted = latest(async () => {
      for (const photo of this.#wanted) await this.#load(photo);
    });
    this.observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) this.#wanted[isIntersecting ? "add" : "delete"](+target.value);
      loadWanted();
    }, { root: element, rootMargin: "0px 300px" });
  }

  add(name) {
    const photo = this.cells.length;
    const cell = Object.assign(document.createElement("button"), { title: name, value: photo, ariaLabel: name });
    cell.onclick = () => this.choose(photo);
    this.cells.push(cell);
    this.element.append(cell);
    this.observer.observe(cell);
  }

  async #load(photo) {
    this.#wanted.delete(photo);
    if (this.#confidences.has(photo)) return;
    const image = Object.assign(new Image(), { alt: "" }), badge = document.createElement("span");
    try {
      const response = await request(`/photos/${photo}/thumbnail`);
      const confidence = JSON.parse(response.headers.get("X-Confidence")) ?? 1;
      await fill(image, response);
      this.#confidences.set(photo, confidence);
      badge.textContent = `${Math.round(confidence * 100)}%`;
    } catch {
      this.#confidences.set(photo, 2);
      badge.textContent = "unreadable";
    }
    this.cells[photo].replaceChildren(image, badge);
  }

  mark(photo) {
    this.element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.cells[photo].ariaCurrent = "true";
    this.cells[photo].scrollIntoView({ inline: "nearest", block: "nearest" });
  }

  neighbour(photo, step) {
    const cell = step < 0 ? this.cells[photo]?.previousElementSibling : this.cells[photo]?.nextElementSibling;
    return cell ? +cell.value : photo;
  }

  // Puts the least confident first for as long as `wanted()` holds, or else restores the order. Gives the first photo.
  async sort(wanted, progress) {
    for (let photo = 0; photo < this.cells.length && wanted(); photo++) {
      progress(photo + 1, this.cells.length);
      await this.#load(photo);
    }
    const key = wanted() ? (cell) => this.#confidences.get(+cell.value) : (cell) => +cell.value;
    this.element.append(...this.cells.toSorted((a, b) => key(a) - key(b)));
    return +this.element.firstElementChild.value;
  }
}
