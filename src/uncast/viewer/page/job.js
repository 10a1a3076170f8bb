// The progress and the result of long work, such as an export.
import { send } from "./actions.js";
import { $, count, element } from "./dom.js";
import { FADE_MS, dismissJob } from "./notices.js";
import { follow, state } from "./state.js";

function conflictText(conflicts) {
  const [{ output }, ...others] = conflicts;
  if (!others.length) return `${output} is there already, and is not an earlier export of this photo.`;
  return `${output} and ${count(others.length, "other file")} are there already, and are not earlier exports.`;
}

function draw() {
  const { job } = state.album;
  $("job").hidden = !job || job.id === state.dismissedJob;
  if (!job) return;
  $("job-summary").textContent = job.running ? `${job.title}: ${job.done} of ${job.total}` : job.summary;
  $("job-cancel").hidden = !job.running;
  $("job-dismiss").hidden = job.running;
  Object.assign($("job-progress"), { hidden: !job.running, max: job.total, value: job.done });
  $("job-problems").replaceChildren(...job.problems.map((problem) => element("li", {}, problem)));
  $("job-problems").hidden = !job.problems.length;
  if (!job.running && !job.stays) setTimeout(() => state.album.job.id === job.id && dismissJob(), FADE_MS);
  $("conflict").hidden = job.running || !job.conflicts.length;
  if ($("conflict").hidden || $("job").hidden) return;
  $("conflict-text").textContent = conflictText(job.conflicts);
  $("keep-both").focus();
}

function exportAgain(existing) {
  send("/export", { photos: state.album.job.conflicts.map((conflict) => conflict.photo), existing });
}

$("job-cancel").onclick = () => send("/cancel");
$("job-dismiss").onclick = dismissJob;
$("skip").onclick = dismissJob;
$("replace").onclick = () => exportAgain("replace");
$("keep-both").onclick = () => exportAgain("keep both");
follow(() => [state.album.job, state.dismissedJob], draw);
