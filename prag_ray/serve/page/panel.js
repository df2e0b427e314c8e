// A part of the page that loads by itself, and shows its own failure.
import { button, element, note, redraw, warning } from "./dom.js";

// `load` gets a function that draws the panel, and may call it more than once.
export function panel(load, signal) {
  const node = element("div", { className: "panel" });
  async function run() {
    node.ariaBusy = "true";
    redraw(node, note("Loading…"));
    try {
      await load((...children) => redraw(node, ...children));
    } catch (error) {
      if (signal?.aborted) return;
      if (error.status === 404) redraw(node, note(error.message));
      else redraw(node, warning(error.message), button("Try again", run));
    }
    node.ariaBusy = "false";
  }
  run();
  return node;
}

export const section = (id, heading, ...children) => element("section", { id }, element("h2", {}, heading), ...children);
