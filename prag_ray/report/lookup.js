const [box, said] = ["find", "found"].map((id) => document.getElementById(id));
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const products = [...document.querySelectorAll(".product")].map((node) => [node, folded(node.dataset.words)]);
const SHOWN = 6;

function find() {
  const words = folded(box.value).split(/\s+/).map((word) => word.replace(/(?<=...)s$/, ""));
  let found = 0;
  for (const [node, text] of products) {
    node.hidden = !words.every((word) => text.includes(word)) || ++found > SHOWN;
  }
  said.textContent = found > SHOWN ? `The first ${SHOWN} of ${found}. Type to find another.` : found ? "" : "None of these products matches.";
}

box.hidden = false;
box.addEventListener("input", find);
find();
