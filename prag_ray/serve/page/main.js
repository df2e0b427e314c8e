// Titles and reviews only ever become text nodes.
const $ = (id) => document.getElementById(id);
const session = [];
const latest = {};

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The answer, or null if it failed or a later call of the same kind has been made.
async function call(kind, path, body) {
  const turn = (latest[kind] = Symbol());
  try {
    const headers = { "Content-Type": "application/json" };
    if ($("key").value) headers.Authorization = `Bearer ${$("key").value}`;
    const response = await fetch(path, { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) });
    const answer = await response.json();
    if (latest[kind] !== turn) return null;
    if (response.status === 401) {
      $("key-field").hidden = false;
      throw new Error("Enter the service's API key.");
    }
    if (!response.ok) throw new Error(answer.error.message);
    $("problem").hidden = true;
    $("version").textContent = answer.version;
    return answer;
  } catch (error) {
    Object.assign($("problem"), { hidden: false, textContent: error.message });
    return null;
  }
}

const button = (className, text, onclick) => element("button", { className, onclick }, text);
const name = (item) => item.title ?? item.item;

function pick(item) {
  session.push(item);
  update();
}

async function search() {
  const answer = await call("search", `v1/items?limit=12&q=${encodeURIComponent($("query").value)}`);
  if (!answer) return;
  const rows = answer.items.map((item) => element("li", {}, button("", name(item), () => pick(item))));
  $("found").replaceChildren(...(rows.length ? rows : [element("li", { className: "note" }, "No such item.")]));
}

// Without a recommender, the picked items themselves are explained.
async function list(recommends, deadline_ms) {
  const [user, items] = [$("user").value.trim() || null, session.map(({ item }) => item)];
  if (recommends) {
    const body = { session: items, exclude: items, user, k: 8, explain: true, deadline_ms };
    return (await call("next", "v1/recommend", body))?.items;
  }
  const picked = [...session].reverse();
  const pairs = picked.map(({ item }) => ({ item, user, session: items }));
  const answer = await call("next", "v1/explain", { pairs, deadline_ms });
  return answer?.explanations.map((explanation, i) => ({ ...picked[i], explanation }));
}

async function update() {
  const drop = (i) => () => (session.splice(i, 1), update());
  $("session").replaceChildren(...session.map((item, i) => element("li", {}, button("", name(item), drop(i)))));
  const health = await call("health", "healthz");
  if (!health) return;
  const recommends = health.recommender !== "absent";
  $("heading").textContent = recommends ? "Next" : "Why";
  $("next").ariaBusy = "true";
  for (const deadline of [200, 20000]) { // quotations at once, then the reader's wordings
    const items = await list(recommends, deadline);
    if (!items) return;
    $("next").replaceChildren(...items.map((item) => row(item, health.explainer !== "absent")));
  }
  $("next").ariaBusy = "false";
}

function row(item, explains) {
  const { kind, text, reason, support, reviews, citations, topic, reviewers, opposed } = item.explanation;
  const node = element("li", {}, button("title", name(item), () => pick(item)));
  if (kind !== "none") {
    node.append(
      element("p", { className: "why" }, kind === "quoted" ? `“${text}”` : text),
      element("p", { className: "note" }, `${support} of ${reviews} reviews`),
      ...(topic ? [element("p", { className: "note" }, `On ${topic}: ${reviewers} for, ${opposed} against`)] : []),
      ...citations.map((citation) => button("citation", citation.quote, () => open(citation))),
    );
  } else if (explains) {
    node.append(element("p", { className: "note" }, `No explanation: ${reason}.`));
  }
  return node;
}

async function open({ review_id, start, end }) {
  const review = await call("review", `v1/reviews/${encodeURIComponent(review_id)}`);
  if (!review) return;
  const characters = [...review.text]; // offsets count code points
  const slice = (from, to) => characters.slice(from, to).join("");
  const mark = element("mark", {}, slice(start, end));
  $("review-about").textContent = `Review ${review_id}${review.rating === null ? "" : `, rated ${review.rating}`}`;
  $("review-text").replaceChildren(slice(0, start), mark, slice(end));
  $("review").showModal();
  mark.scrollIntoView({ block: "center" });
}

$("query").oninput = search;
$("user").onchange = update;
$("key").onchange = () => (search(), update());
search();
update();
