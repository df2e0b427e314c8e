// Sentences with their citations, and the dialog that shows reviews.
import { call, query } from "./api.js";
import { $, button, count, element, note, redraw } from "./dom.js";
import { panel } from "./panel.js";
import { name } from "./products.js";

const PAGE = 10; // mentions
let showing = new AbortController();

function open(heading, load) {
  showing.abort();
  const { signal } = (showing = new AbortController());
  $("dialog-heading").textContent = heading;
  redraw($("dialog-body"), panel((draw) => load(draw, signal), signal));
  if (!$("dialog").open) $("dialog").showModal();
}

async function review({ review_id, start, end }, signal) {
  const { text, rating, scale } = await call(`v1/reviews/${encodeURIComponent(review_id)}`, undefined, signal);
  const characters = [...text]; // offsets count code points
  const slice = (from, to) => characters.slice(from, to).join("");
  const rated = scale && rating !== null ? `Rated ${rating} on a scale of ${scale[0]} to ${scale[1]}` : "No rating";
  const words = element("p", { className: "review-text" }, slice(0, start), element("mark", {}, slice(start, end)), slice(end));
  return element("article", { className: "review" }, note(`${rated} · review ${review_id}`), words);
}

function openCitations(product, citations) {
  open(`Reviews of ${name(product)}`, async (draw, signal) => {
    draw(await Promise.all(citations.map((citation) => review(citation, signal))));
    $("dialog").querySelector("mark").scrollIntoView({ block: "nearest" });
  });
}

export function openMentions(product, topic, polarity) {
  const verb = polarity === "positive" ? "praise" : "fault";
  open(`${name(product)}: reviews that ${verb} “${topic}”`, async (draw, signal) => {
    const shown = [];
    async function more(offset) {
      const asked = query("v1/mentions", { item: product.item, topic, polarity, offset, limit: PAGE });
      const { mentions, reviewers } = await call(asked, undefined, signal);
      shown.push(...(await Promise.all(mentions.map((mention) => review(mention, signal)))));
      const next = offset + PAGE;
      const hidden = Math.min(next, reviewers) - shown.length;
      const rest = (event) => event.target.replaceWith(panel(() => more(next), signal));
      draw(
        note(`${shown.length} of ${count(reviewers, "reviewer")}.`, hidden > 0 && ` An editor's decisions keep back ${hidden}.`),
        shown,
        next < reviewers && button("Show more reviews", rest),
      );
      if (offset) Object.assign(shown[Math.min(offset, shown.length - 1)] ?? {}, { tabIndex: -1 }).focus?.();
    }
    await more(0);
  });
}

// The text of an explanation or of a summary's row, and one control for all of its citations.
export function sentence(product, { kind, text, citations }) {
  const label = `Read ${citations.length === 1 ? "the review" : count(citations.length, "review")}`;
  return [
    element("p", { className: "sentence" }, kind === "quoted" ? `“${text}”` : text),
    button(label, () => openCitations(product, citations), { className: "link citation", ariaHasPopup: "dialog" }),
  ];
}

export function explained(product, explanation) {
  const { topic, reviewers, opposed, support, reviews, polarity } = explanation;
  const [ours, theirs] = polarity === "positive" ? ["for", "against"] : ["against", "for"];
  const [text, cited] = sentence(product, explanation);
  const agreement = topic ? `On ${topic}: ${reviewers} ${ours}, ${opposed} ${theirs}.` : "";
  return [text, note(`${agreement} Said in ${support} of ${count(reviews, "review")}.`), cited];
}

// Closing is also Back's doing, and Escape's.
$("dialog").onclose = () => showing.abort();
