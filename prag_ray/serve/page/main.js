// Starts the page, and draws it anew whenever the visit changes.
import { call } from "./api.js";
import { $, button, element } from "./dom.js";
import { panel } from "./panel.js";
import { link, lookUp, name, shop } from "./products.js";
import { home, product, results } from "./views.js";
import { address, go, visit, without } from "./visit.js";

const TYPING = 250; // milliseconds of quiet before a search
let [drawing, place, typing] = [new AbortController(), null, null];

function chips(id, signal) {
  const items = visit()[id];
  const remove = (item) => () => {
    go({ [id]: without(items, item) });
    $(`${id}-heading`).focus({ preventScroll: true });
  };
  $(id).replaceChildren(...items.map((item) => {
    const [text, cross] = [link({ item }), button("×", remove(item), { ariaLabel: `Remove ${item}` })];
    const named = (found) => {
      text.textContent = found ? name(found) : `${item} (no such product)`;
      cross.ariaLabel = `Remove ${text.textContent}`;
    };
    lookUp(item, signal).then(named, () => {}); // its id stands
    return element("li", {}, text, cross);
  }));
}

async function checkShopper(user, signal) {
  $("stranger").hidden = true;
  if (!user) return;
  const asked = shop.recommends ? ["v1/recommend", { user, k: 1 }] : ["v1/explain", { pairs: [{ user, item: "" }] }];
  const { unknown_users } = await call(...asked, signal);
  const textContent = `No shopper has the id “${user}”, so this is what anyone would see.`;
  Object.assign($("stranger"), { hidden: !unknown_users.length, textContent });
}

function draw() {
  drawing.abort();
  const { signal } = (drawing = new AbortController());
  const now = visit();
  const focused = document.activeElement;
  for (const id of ["user", "category", "price"]) $(id).value = now[id];
  if (focused !== $("query") || $("query").value.trim() !== now.q) $("query").value = now.q;
  $("stock").checked = Boolean(now.stock);
  $("home").href = address({ item: "", q: "" });
  $("dialog").close();
  chips("seen", signal);
  chips("basket", signal);
  checkShopper(now.user, signal).catch(() => {}); // the lists show what went wrong

  const moved = place !== null && place !== `${now.q}\n${now.item}`;
  place = `${now.q}\n${now.item}`;
  $("view").style.minHeight = moved ? "" : `${$("view").offsetHeight}px`; // so that nothing jumps
  $("view").replaceChildren(...(now.q ? results : now.item ? product : home)(signal).filter(Boolean));
  if (moved) scrollTo(0, 0);
  if (moved && focused !== $("query")) $("view").querySelector("h1").focus({ preventScroll: true });
  else if (focused.id === "buy") setTimeout(() => $("buy")?.focus({ preventScroll: true }));
}

function search() {
  clearTimeout(typing);
  go({ q: $("query").value.trim(), item: "" }, { replace: Boolean(visit().q) });
}

function listen() {
  addEventListener("hashchange", draw);
  $("query").oninput = () => (clearTimeout(typing), (typing = setTimeout(search, TYPING)));
  $("search").onsubmit = () => (search(), $("view").querySelector("h1").focus());
  $("shopper").onsubmit = $("user").onchange = () => go({ user: $("user").value.trim() });
  $("category").onchange = () => go({ category: $("category").value });
  $("price").onchange = () => go({ price: $("price").value });
  $("stock").onchange = () => go({ stock: $("stock").checked ? "yes" : "" });
}

async function start() {
  const health = await call("healthz");
  const { roles, categories } = await call("v1/catalogue");
  Object.assign(shop, { roles, recommends: health.recommender !== "absent", explains: health.explainer !== "absent" });
  $("category").replaceChildren(new Option("Any", ""), ...categories.map((category) => new Option(category)));
  const shown = ["category", "price", "stock"].filter((role) => !($(`${role}-field`).hidden = !roles.includes(role)));
  $("filters").hidden = !shown.length;
  $("basket").parentNode.hidden = !shop.recommends;
  listen();
  const typed = $("query").value.trim(); // while the service was starting
  if (typed && typed !== visit().q) search();
  else draw();
}

addEventListener("submit", (event) => event.target.method === "dialog" || event.preventDefault());
// The second click of a double click would land on whatever has taken the first one's place.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("a, button")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });
const narrow = matchMedia("(max-width: 50rem)");
(narrow.onchange = () => ($("side").open = !narrow.matches))();
$("view").append(panel(start));
