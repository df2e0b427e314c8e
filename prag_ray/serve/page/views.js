// The three views: home, search results, and a product.
import { call, query } from "./api.js";
import { button, count, element, note, warning } from "./dom.js";
import { card, isLate, list, PATIENT, QUICK, why } from "./lists.js";
import { panel, section } from "./panel.js";
import { facts, lookUp, name, remembered, shop } from "./products.js";
import { openMentions, sentence } from "./reviews.js";
import { conditions, go, session, visit, without } from "./visit.js";

const [FIRST, MOST] = [12, 100]; // search results
const title = (text) => element("h1", { tabIndex: -1 }, text);

function found(q, signal) {
  return panel(async function load(draw, limit = FIRST) {
    const where = conditions();
    const { items, total } = await call(query("v1/items", { q, limit, where, fields: shop.roles }), undefined, signal);
    const rest = (event) => event.target.replaceWith(panel(() => load(draw, MOST), signal));
    const cards = remembered(items).map((product) => card(product));
    const cut = total > items.length;
    const said = cut ? `The first ${items.length} of ${count(total, "product")}.` : `${count(total, "product")}.`;
    draw(
      total ? note(said, cut && limit === MOST && " Add a word to find the others.") : warning(`No product matches${q && ` “${q}”`}${where.length ? " with your filters" : ""}.`),
      element("ul", { className: "cards" }, cards),
      cut && limit < MOST && button("Show more products", rest),
    );
    if (limit > FIRST) cards[FIRST]?.querySelector("a").focus();
  }, signal);
}

function forYou(signal) {
  const { user, seen, basket } = visit();
  const asked = { user: user || null, exclude: [...seen, ...basket] };
  const begun = seen.length || basket.length;
  return [
    basket.length && list("with-basket", "Goes with your basket", "recommend", { ...asked, session: basket, kind: "together" }, signal),
    begun && list("next", "You may want next", "recommend", { ...asked, session: session() }, signal),
  ];
}

export function home(signal) {
  const { user } = visit();
  const all = section("found", "All products", found("", signal));
  if (!shop.recommends) return [title("Pick a product"), all];
  const own = list("own", user ? `For ${user}` : "Popular now", "recommend", { user: user || null }, signal);
  return [title("Home"), user && own, ...forYou(signal), !user && own, all];
}

export const results = (signal) => [title(`Results for “${visit().q}”`), element("section", { id: "found" }, found(visit().q, signal))];

function verdicts(product, signal) {
  const { user, seen } = visit();
  const pairs = ["positive", "negative"].map((polarity) => ({ item: product.item, user: user || null, session: seen, polarity }));
  const ask = async (deadline_ms) => (await call("v1/explain", { pairs, deadline_ms }, signal)).explanations;
  return panel(async (draw) => {
    const show = (answers, again) =>
      draw(element("div", { className: "sides" }, answers.map((answer) =>
        element("div", { className: `verdict ${answer.polarity}` },
          element("h2", {}, answer.polarity === "positive" ? "Why you may like it" : "What may put you off"),
          why(product, answer, again)))));
    const first = await ask(QUICK);
    const again = () => ask(PATIENT).then((later) => show(later, again), () => show(first, again));
    show(first);
    if (first.some((answer) => isLate(answer) || answer.kind === "quoted")) await again();
  }, signal);
}

function topic(product, row) {
  const [praise, fault] = row.polarity === "positive" ? [row.reviewers, row.opposed] : [row.opposed, row.reviewers];
  const tally = (number, word, polarity) =>
    button(`${number} ${word}`, () => openMentions(product, row.topic, polarity), {
      className: `tally ${polarity}`,
      disabled: !number,
      ariaHasPopup: "dialog",
      ariaLabel: `${number} ${word} on ${row.topic}: read their reviews`,
    });
  const counts = [tally(praise, "for", "positive"), tally(fault, "against", "negative")];
  return element("li", {}, element("div", { className: "line" }, element("h4", {}, row.topic), counts), row.text && sentence(product, row));
}

function prosAndCons(product, signal) {
  return panel(async (draw) => {
    const { summaries, unknown } = await call("v1/summary", { items: [product.item] }, signal);
    if (!summaries.length) return draw(note(unknown.length ? "No reviews yet." : "Its reviewers have too little in common to count."));
    const side = (polarity, heading) => {
      const rows = summaries.filter((row) => row.polarity === polarity).map((row) => topic(product, row));
      const topics = (some) => element("ul", { className: "topics" }, some);
      return element("div", { id: heading.toLowerCase() }, element("h3", {}, heading),
        rows.length ? topics(rows.slice(0, 4)) : note("None that reviewers share."),
        rows.length > 4 && element("details", {}, element("summary", {}, `${rows.length - 4} more`), topics(rows.slice(4))));
    };
    draw(note(`From ${count(summaries[0].reviews, "review")}.`), element("div", { className: "sides" }, side("positive", "Pros"), side("negative", "Cons")));
  }, signal);
}

export function product(signal) {
  const { item, basket } = visit();
  const heading = title(item);
  const related = (id, text, kind) => list(id, text, "related", { items: [item], kind, k: 3 }, signal);
  const held = basket.includes(item);
  const toggle = () => go({ basket: held ? without(basket, item) : [...basket, item] });
  const body = panel(async (draw) => {
    const found = await lookUp(item, signal);
    if (!found) return draw(warning(`No product has the id “${item}”. Search for it by name.`));
    heading.textContent = name(found);
    draw(
      element("div", { className: "line" }, element("div", {}, facts(found), note(`Id: ${item}`)),
        shop.recommends && button(held ? "Take out of the basket" : "Add to the basket", toggle, { id: "buy" })),
      shop.explains && element("section", { id: "verdicts" }, verdicts(found, signal)),
      shop.explains && section("summary", "What reviewers agree on", prosAndCons(found, signal)),
      related("similar", "Similar products", "similar"),
      shop.recommends && [related("together", "Bought with it", "together"), ...forYou(signal)],
    );
  }, signal);
  return [heading, body];
}
