// Titles and reviews only ever become text nodes.
export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const note = (...children) => element("p", { className: "note" }, ...children);
export const warning = (text) => element("p", { className: "warning", role: "status" }, text);
export const button = (text, onclick, more = {}) => element("button", { type: "button", onclick, ...more }, text);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Replaces a node's children. If the focus was among them, it goes to the control of the same
// name, or else to the node.
export function redraw(node, ...children) {
  const name = (control) => control.ariaLabel ?? control.textContent;
  const focused = node.contains(document.activeElement) && document.activeElement;
  node.replaceChildren(...children.flat().filter(Boolean));
  if (!focused) return;
  node.tabIndex = -1;
  const same = [...node.querySelectorAll("a, button")].find((control) => name(control) === name(focused));
  (same ?? node).focus({ preventScroll: true });
}
