// Calls to the service. One that may succeed later is tried again until the page has moved on.
import { $ } from "./dom.js";

const WAITS = [500, 1000, 2000, 4000]; // milliseconds; the last one repeats
const troubles = new Map(); // of the calls that wait to be tried again
const events = new EventTarget();

function show() {
  const [latest] = [...troubles.values()].slice(-1);
  Object.assign($("problem"), { hidden: !latest, textContent: latest ?? "" });
}

// Ends when the time is up, a key is given, the network is back, or the call is no longer wanted.
function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    if (milliseconds) setTimeout(resolve, milliseconds);
    events.addEventListener("wake", resolve, { once: true, signal });
    signal?.addEventListener("abort", resolve, { once: true });
  });
}

async function attempt(path, body, signal) {
  const key = sessionStorage.getItem("key");
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  try {
    const response = await fetch(path, { headers, signal, method: body ? "POST" : "GET", body: JSON.stringify(body) });
    return { status: response.status, answer: await response.json(), key };
  } catch {
    return { status: 0 };
  }
}

function trouble({ status, answer, key }) {
  if (status === 0) return "The service cannot be reached. Trying again…";
  if (status === 401) return key ? "That key is not the service's. Enter another." : "Enter the service's API key.";
  if (status === 429) return "The service is busy. Trying again…";
  if (status !== 503 && status !== 408) return null;
  return /starting/.test(answer.error?.message) ? "The service is starting. This page will fill in by itself." : "The service is not answering. Trying again…";
}

export async function call(path, body, signal) {
  const own = Symbol();
  try {
    for (let tries = 0; ; tries++) {
      const result = await attempt(path, body, signal);
      signal?.throwIfAborted();
      if (result.status === 200) {
        $("version").textContent = result.answer.version;
        return result.answer;
      }
      const text = trouble(result);
      if (!text) {
        const message = result.status < 500 ? result.answer.error?.message : null;
        throw Object.assign(new Error(message ?? "The service failed to answer this."), { status: result.status });
      }
      troubles.set(own, text);
      show();
      if (result.status === 401 && $("key-form").hidden) {
        $("key-form").hidden = false;
        $("key").focus();
      }
      await pause(result.status === 401 ? 0 : (WAITS[tries] ?? WAITS.at(-1)), signal);
    }
  } finally {
    troubles.delete(own);
    show();
  }
}

export function query(path, parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  return `${path}?${new URLSearchParams(pairs)}`;
}

addEventListener("online", () => events.dispatchEvent(new Event("wake")));
$("key-form").onsubmit = (event) => {
  event.preventDefault();
  // A header holds only Latin-1, and the service compares UTF-8.
  sessionStorage.setItem("key", String.fromCharCode(...new TextEncoder().encode($("key").value.trim())));
  $("key-form").hidden = true;
  $("key-form").reset();
  $("query").focus();
  events.dispatchEvent(new Event("wake"));
};
