// Lists of products, whose sentences may come after them.
import { call } from "./api.js";
import { button, element, note, redraw, warning } from "./dom.js";
import { panel, section } from "./panel.js";
import { facts, link, lookUp, name, remembered, shop } from "./products.js";
import { explained } from "./reviews.js";
import { conditions } from "./visit.js";

export const [QUICK, PATIENT] = [200, 20000]; // deadlines: for stored sentences, then for new ones
const LATE = ["deadline", "explainer unavailable"];
const SILENT = { "no reviews": "No reviews yet.", "unknown item": "No reviews yet." };
const SOURCES = {
  next: (led) => (led ? `Often viewed after ${led}` : "Often viewed next"),
  together: (led) => (led ? `Bought with ${led}` : "Often bought together"),
  similar: (led) => (led ? `Like ${led}` : "Similar"),
  history: () => "From your history",
  trending: () => "Popular now",
};

export const isLate = (explanation) => LATE.includes(explanation.reason);

// `again` is missing while a later answer is on its way.
export function why(product, explanation, again) {
  if (explanation.text) return explained(product, explanation);
  if (!isLate(explanation)) {
    const side = explanation.polarity === "positive" ? "praise" : "complaint";
    return note(SILENT[explanation.reason] ?? `Its reviews have no ${side} clear enough to print.`);
  }
  return again ? [note("Its sentence did not come in time."), button("Try again", again, { className: "link" })] : note("Reading its reviews…");
}

export function card(product, ...children) {
  return element("li", { className: "card" }, element("h3", {}, link(product)), facts(product), ...children);
}

function because({ source, item }, signal) {
  const node = element("p", { className: "because" }, SOURCES[source]());
  const named = (led) => led && (node.textContent = SOURCES[source](name(led)));
  if (item) lookUp(item, signal).then(named, () => {}); // the plain wording stands
  return node;
}

export function list(id, heading, route, body, signal) {
  const where = conditions();
  const asked = { k: 6, where, fields: shop.roles, explain: shop.explains, ...body };
  const ask = (deadline_ms) => call(`v1/${route}`, { ...asked, deadline_ms }, signal);

  async function load(draw) {
    const { items, unknown } = await ask(QUICK);
    const places = new Map(remembered(items).map(({ item }) => [item, element("div", { className: "why" })]));
    const fill = (rows, again) => rows.forEach((row) => redraw(places.get(row.item), why(row, row.explanation, again)));
    const cards = items.map((row) => card(row, because(row.because, signal), places.get(row.item)));
    draw(
      unknown.length && warning(`No product has the id ${unknown.map((item) => `“${item}”`).join(" or ")}, so this list ignores it.`),
      cards.length ? element("ol", { className: "cards" }, cards) : note(where.length ? "Nothing passes your filters." : "Nothing to show yet."),
    );
    if (!shop.explains) return;
    fill(items);
    const settle = (later) => fill(items.map((row) => later.find(({ item }) => item === row.item) ?? row), again);
    const again = () => ask(PATIENT).then((answer) => settle(answer.items), () => settle([]));
    if (items.some(({ explanation }) => isLate(explanation) || explanation.kind === "quoted")) await again();
  }
  return section(id, heading, panel(load, signal));
}
