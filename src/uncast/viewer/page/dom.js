// Small helpers for the views. File names and messages only ever go into textContent and attributes.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function press(button, isPressed) {
  button.ariaPressed = String(Boolean(isPressed));
}

export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export const percent = (share) => `${Math.round(share * 100)}%`;

export const clamp = (share) => Math.min(1, Math.max(0, share));

// Shows a picture in an image element, and frees the one that it held.
export async function fill(image, blob) {
  const old = image.src;
  image.src = URL.createObjectURL(blob);
  await image.decode().catch(() => {}); // A newer picture has taken its place.
  URL.revokeObjectURL(old);
}
