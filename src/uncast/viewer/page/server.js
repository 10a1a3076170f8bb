// Requests to the Python side, which does all the colour work.

async function request(path, parameters, options) {
  let response;
  try {
    response = await fetch(`${path}?${new URLSearchParams(parameters)}`, options);
  } catch {
    throw new Error("The viewer has stopped. Start uncast view again: your edits are saved.");
  }
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function get(path, parameters = {}) {
  return (await request(path, parameters)).json();
}

export async function post(path, body = {}) {
  return (await request(path, {}, { method: "POST", body: JSON.stringify(body) })).json();
}

export async function upload(file) {
  return (await request("/photos", { name: file.name }, { method: "POST", body: file })).json();
}

// `show` is before, after or light, and `size` is thumbnail, screen or full. `changes` are tried but not saved.
export async function picture(photo, show, size, changes = {}) {
  return (await request(`/photos/${photo}/${show}`, { size, changes: JSON.stringify(changes) })).blob();
}
