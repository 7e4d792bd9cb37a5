// An episode's card. Its picture, its title, its time and what it plays are all of one proposal, the cover.

import {
  card,
  cardContent,
  chip,
  clipOf,
  likeLink,
  partOf,
  portrait,
  whereAndWhen,
  withheldChip,
  zoneChips,
} from "./cards.js";
import { openClip } from "./clip.js";
import { changing, element } from "./dom.js";
import { duration, moment } from "./format.js";
import { markButtons } from "./marking.js";

const MAX_CHIPS = 12;
const MAX_PORTRAITS = 3;

export const times = ({ name, count }) => (count > 1 ? `${name} ×${count.toLocaleString()}` : name);

function limited(chips) {
  return chips.length > MAX_CHIPS ? [...chips.slice(0, MAX_CHIPS), chip(`+${chips.length - MAX_CHIPS}`)] : chips;
}

/** With those of the cover that are not counted yet. */
function phrases(counted, ofCover) {
  const provisional = new Set(ofCover.map(({ name }) => name));
  for (const { name } of counted) provisional.delete(name);
  return [...[...provisional].map((name) => ({ name, count: 1 })), ...counted.toReversed()];
}

function whole({ start_utc: start, end_utc: end, cover }) {
  if (end === null) return start < cover.start_utc - 1 && `In an episode since ${moment(start)}`;
  const isLonger = end - start > cover.end_utc - cover.start_utc + 1;
  return isLonger && `In an episode of ${duration(end - start)}${cover.undated ? "" : ` from ${moment(start)}`}`;
}

function content(episode, ofWithheld) {
  const { cover, headline, zones, actors, actor_count: count } = episode;
  const { name: action = cover.action, box = cover.box } = headline ?? {};
  const others = phrases(episode.actions, cover.actions).filter(
    ({ name, count }) => ofWithheld || name !== action || count > 1,
  );
  const chips = [
    episode.end_utc === null && chip("Now", "active"),
    ...limited(phrases(episode.withheld, cover.withheld).map((each) => withheldChip(times(each)))),
    ...zoneChips(zones),
    ...limited(others.map((each) => chip(times(each)))),
  ];
  const portraits = actors.slice(0, MAX_PORTRAITS).map((actor) => portrait(actor));
  if (actors.length && count > portraits.length) portraits.push(chip(`+${count - portraits.length}`));
  const [picture, words] = cardContent(cover, {
    action: ofWithheld ? `${action}?` : action,
    box,
    facts: whereAndWhen(cover),
    chips,
    portraits,
  });
  if (whole(episode)) words.children[1].after(element("span", { className: "facts" }, whole(episode)));
  return [picture, words];
}

export function episodeCard() {
  const node = card(() => openClip(node.firstChild.clip));
  const buttons = changing(node, (id, camera, withheld, like) => {
    while (node.children[1]) node.children[1].remove();
    node.append(markButtons(id, camera, { withheld }), ...(like ? [likeLink(like)] : []));
  });
  return changing(node, (episode, { only }) => {
    const { cover } = episode;
    node.firstChild.clip = clipOf(cover);
    node.firstChild.replaceChildren(...content(episode, only.withheld));
    // Pictures to compare with are stored when a proposal gets its final name.
    const like = cover.type === "labeled" && partOf(cover, (episode.headline ?? cover.actions[0])?.actor);
    buttons.update(cover.id, cover.camera, only.withheld ? cover.withheld : [], like);
  });
}
