// What the catalogue says of a product.
import { call, query } from "./api.js";
import { element, note } from "./dom.js";
import { viewing } from "./visit.js";

const known = new Map();

// Filled in as the page starts.
export const shop = { roles: [], recommends: false, explains: false };

export const name = (product) => product.title ?? product.item;
export const link = (product) => element("a", { href: viewing(product.item) }, name(product));

export function remembered(products) {
  for (const product of products) known.set(product.item, product);
  return products;
}

// Null if no product has that id.
export async function lookUp(item, signal) {
  if (!known.has(item)) {
    const found = await call(query("v1/items", { q: item.slice(0, 200), limit: 1, fields: shop.roles }), undefined, signal);
    remembered(found.items);
  }
  return known.get(item) ?? null;
}

export function facts({ title, category, brand, price, stock }) {
  const gone = /^(false|no|0|out.?of.?stock)$/i.test(stock);
  const amount = typeof price === "number" ? price.toFixed(2) : price;
  const said = [amount, gone && "out of stock", !title?.includes(brand) && brand, category].filter(Boolean);
  return said.length ? note(said.join(" · ")) : null;
}
