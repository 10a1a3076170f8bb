// Adding photos, by the button or by dropping them on the page.
import { addFiles } from "./actions.js";
import { $ } from "./dom.js";
import { state, update, watch } from "./state.js";

$("add").onclick = () => $("files").click();
$("files").onchange = () => {
  addFiles([...$("files").files]);
  $("files").value = "";
};

addEventListener("dragover", (event) => {
  event.preventDefault();
  if (!state.dropping) update({ dropping: true });
});
addEventListener("dragleave", (event) => event.relatedTarget || update({ dropping: false }));
addEventListener("drop", (event) => {
  event.preventDefault();
  update({ dropping: false });
  addFiles([...event.dataTransfer.files]);
});

watch(() => document.body.classList.toggle("dropping", state.dropping));
