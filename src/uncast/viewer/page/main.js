// Starts the page. Each view wires its own controls, and draws itself from state.js.
import "./adding.js";
import "./controls.js";
import "./filmstrip.js";
import "./job.js";
import "./keys.js";
import "./methods.js";
import "./stage.js";
import { refresh, send } from "./actions.js";
import { warn } from "./notices.js";
import { choose } from "./selection.js";
import { get } from "./server.js";
import { allIds, follow, state, update } from "./state.js";

update({ options: await get("/options") });
await send("/scan");
for (const problem of state.album.problems) warn(problem);

// The address holds the current photo, so that a reload comes back to it.
const ids = allIds();
const remembered = location.hash.slice(1);
if (ids.length) choose(ids.includes(remembered) ? remembered : ids[0]);
follow(() => state.current, () => {
  history.replaceState(null, "", `#${state.current}`);
  return new Promise((resolve) => setTimeout(resolve, 300)); // Browsers refuse to change it much faster.
});

addEventListener("focus", refresh); // Another tab may have made edits.
