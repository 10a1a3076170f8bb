// Requests to the Python side, which does all the colour work.

export async function request(path, parameters = {}, options = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(parameters)}`, options);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// Shows a response in an image element, once it is decoded.
export async function fill(image, response) {
  const old = image.src;
  image.src = URL.createObjectURL(await response.blob());
  await image.decode().catch(() => {});
  URL.revokeObjectURL(old);
}

// Wraps `work` so that calls made while it runs become one more run afterwards.
export function latest(work) {
  let running = false, again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
