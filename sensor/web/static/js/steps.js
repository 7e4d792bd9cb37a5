// Next and previous: the player steps through the cards of the page behind it.

import { openClip, openedClip } from "./clip.js";
import { byId, setText } from "./dom.js";

/** `at` is -1 for a clip that is not among them, such as one from a message. */
export function queue() {
  const clip = openedClip() ?? {};
  const cards = [...document.querySelectorAll(".page:not([hidden]) .card")].filter((card) => card.clip);
  const by = (name) => (clip[name] ? cards.findIndex((card) => card.clip[name] === clip[name]) : -1);
  return { cards, at: ["alert", "proposal", "episode"].map(by).find((index) => index >= 0) ?? -1 };
}

export function step(by) {
  const { cards, at } = queue();
  if (cards[at + by]) openClip(cards[at + by].clip);
}

export function showSteps() {
  if (!openedClip()) return;
  const { cards, at } = queue();
  const more = byId(cards.at(-1)?.closest("ol").dataset.more);
  const hasMore = more && !more.hidden;
  byId("player-steps").hidden = cards.length < (at < 0 ? 1 : 2);
  byId("player-previous").ariaDisabled = String(at < 1);
  byId("player-next").ariaDisabled = String(!cards[at + 1]);
  setText(byId("player-place"), at < 0 ? "" : `${at + 1} of ${cards.length}${hasMore ? "+" : ""}`);
  if (hasMore && at === cards.length - 1 && more.pressedAt !== cards[at]) {
    more.pressedAt = cards[at];
    more.click();
  }
}

byId("player-previous").onclick = () => step(-1);
byId("player-next").onclick = () => step(1);
