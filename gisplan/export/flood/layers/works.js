// The mark of a work, on a season's page and while it is being chosen.
import { palette, t } from "../../frame/content.js";
import { badgeIcon, shelterIcon } from "../../frame/layers/pins.js";

/** `filled` is a shelter's share, as in `shelterIcon`. */
export function workIcon(kind, filled = 1) {
  if (kind === "shelter") return shelterIcon(filled);
  return badgeIcon(t(`season_page.work_letter.${kind}`), palette.accent);
}
