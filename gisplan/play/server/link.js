// A page's line to the server: it follows the game, sends moves and asks questions.

import { t } from "../../export/frame/content.js";
import { unpack } from "../../export/frame/packing.js";

const POLL_MS = 700;
const STALE = 409;

/**
 * Calls `onView(view)` now and whenever the game changes, in this tab or in another.
 * `onRefusal(text)` is told why a move was not played, and `onLine(up)` when the server comes or goes.
 */
export async function openLink({ onView, onRefusal, onLine = () => {} }) {
  let revision = -1;
  let busy = false;

  async function request(address, values) {
    const options = values && { method: "POST", body: JSON.stringify(values) };
    const reply = await fetch(address, options).catch(() => null);
    onLine(reply !== null && reply.status !== 404);
    return reply;
  }

  async function accept(reply) {
    const next = await unpack(await reply.json());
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
    const reply = await request(`move/${name}?revision=${revision}`, values);
    if (reply?.ok) await accept(reply);
    else if (!reply || reply.status === 404) onRefusal(t("server.lost"));
    else if (reply.status === STALE) await look().then(() => onRefusal(t("server.stale")));
    else onRefusal((await reply.json().catch(() => ({}))).error ?? t("server.failed"));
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

/** A handler that ignores a held key, and the second click of a pair: a fast server would play both. */
export const once = (act) => (event) => event.detail > 1 || event.repeat || act(event);
