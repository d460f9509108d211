// A page's line to the server: it follows the game, sends moves and asks questions.

import { t } from "../../export/frame/content.js";
import { el } from "../../export/frame/dom.js";
import { unpack } from "../../export/frame/packing.js";

const POLL_MS = 700;
const LONGEST_PRESS_MS = 1500;
const STALE = 409;

/**
 * Calls `onView(view)` now and whenever the game changes, in this tab or in another.
 * `onRefusal(text)` is told why a move was not played, and "" as the next is sent.
 * A notice shows while the server is lost.
 */
export async function openLink({ onView, onRefusal }) {
  let revision = -1;
  let busy = false;
  const offline = el("p.offline.notice", { id: "offline", role: "alert", hidden: true }, t("server.lost"));
  document.body.append(offline);
  const released = guardButtons();

  async function request(address, values) {
    const options = values && { method: "POST", body: JSON.stringify(values) };
    const reply = await fetch(address, options).catch(() => null);
    offline.hidden = reply !== null && reply.status !== 404;
    return reply;
  }

  async function accept(reply) {
    const next = await unpack(await reply.json());
    await released();
    if (next.revision <= revision) return;
    revision = next.revision;
    onView(next.view);
    document.body.dataset.revision = revision;
  }

  async function look() {
    const reply = await request(`view?since=${revision}`);
    if (reply?.status === 200) await accept(reply);
  }

  async function follow() {
    try {
      if (!busy) await look();
    } finally {
      setTimeout(follow, POLL_MS);
    }
  }

  async function send(name, values) {
    onRefusal(""); // an earlier refusal would seem to be this move's
    const reply = await request(`move/${name}?revision=${revision}`, values);
    if (reply?.ok) await accept(reply);
    else if (reply?.status === STALE) await look().then(() => onRefusal(t("server.stale")));
    else if (offline.hidden) onRefusal((await reply.json().catch(() => ({}))).error ?? t("server.failed"));
    return Boolean(reply?.ok);
  }

  await follow();
  return {
    /** Resolves to whether the move was played. One made while another is on its way is dropped. */
    async move(name, values = {}) {
      if (busy) return false;
      document.body.toggleAttribute("data-busy", (busy = true));
      try {
        return await send(name, values);
      } finally {
        document.body.toggleAttribute("data-busy", (busy = false));
      }
    },

    /** Resolves to the answer, or to null if there is none. */
    async ask(name, values = {}) {
      const reply = await request(`ask/${name}`, values);
      return reply?.ok ? unpack(await reply.json()) : null;
    },
  };
}

/**
 * A held Enter presses a button once. Returns a function that waits while a button is held down,
 * since a view that replaced the button then would lose the click.
 */
function guardButtons() {
  let pressing = Promise.resolve();
  let release = () => {};
  document.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault(), true);
  document.addEventListener("pointerdown", ({ target }) => {
    if (!target.closest("button")) return;
    release();
    pressing = new Promise((resolve) => setTimeout((release = resolve), LONGEST_PRESS_MS));
  });
  for (const name of ["click", "pointercancel"]) document.addEventListener(name, () => release());
  return () => pressing;
}

/** A handler that ignores the second click of a pair: a fast server would play both. */
export const once = (act) => (event) => event.detail > 1 || act(event);
