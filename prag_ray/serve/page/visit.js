// The visit is kept in the address, so that Reload, Back and a copied link all restore it.
const LISTS = ["seen", "basket"];
const VALUES = ["item", "q", "user", "category", "price", "stock"];
const LONGEST = 20; // of either list

export function visit() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries([
    ...LISTS.map((name) => [name, [...new Set(given.getAll(name))].slice(-LONGEST)]),
    ...VALUES.map((name) => [name, given.get(name) ?? ""]),
  ]);
}

export function address(changes) {
  const pairs = Object.entries({ ...visit(), ...changes }).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  return `#${new URLSearchParams(pairs.filter(([, value]) => value))}`;
}

export function go(changes, { replace = false } = {}) {
  if (address(changes) === address({})) return;
  history[replace ? "replaceState" : "pushState"](null, "", address(changes));
  dispatchEvent(new Event("hashchange"));
}

export const without = (list, item) => list.filter((other) => other !== item);
export const viewing = (item) => address({ item, q: "", seen: [...without(visit().seen, item), item] });

export function session() {
  const { seen, basket } = visit();
  const events = seen.map((item) => (basket.includes(item) ? { item, type: "cart" } : item));
  return [...basket.filter((item) => !seen.includes(item)).map((item) => ({ item, type: "cart" })), ...events];
}

export function conditions() {
  const { category, price, stock } = visit();
  return [category && `category=${category}`, price && `price<=${price}`, stock && "in_stock=true"].filter(Boolean);
}
