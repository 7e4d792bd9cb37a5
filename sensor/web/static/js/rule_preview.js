// What the rule in the form would have fired on.

import { coalesced, get, request } from "./api.js";
import { cameraLabel } from "./camera_titles.js";
import { card, likeLink, portrait } from "./cards.js";
import { byId, element, setText } from "./dom.js";
import { counted, moment } from "./format.js";
import { live } from "./live.js";
import { snapshot } from "./picture.js";
import { play } from "./player.js";

const TYPING_PAUSE = 400;
const REFRESH = 20_000;
const NEWS = ["appeared", "changed", "gone", "status", "state", "object"];

const verdict = byId("rule-verdict");
const remarks = byId("rule-preview-note");
const list = byId("rule-preview");
let rule = null;
let timer = null;

async function playMoment({ actors: [actor], fired_utc: fired }) {
  const { episodes } = await get(`actors/${actor.actor}`);
  const isBefore = ({ start_utc: start }) => start <= fired;
  let episode = null;
  for (const id of episodes.toReversed()) if (isBefore((episode = await get(`episodes/${id}`)))) break;
  if (!episode) throw new Error("There is no recording of that yet.");
  play(episode.proposals.findLast(isBefore) ?? episode.proposals[0]);
}

function resultCard(alert) {
  const facts = element("span", { className: "facts" }, cameraLabel(alert.camera), ` · ${moment(alert.fired_utc)}`);
  const faces = element("span", { className: "portraits" }, ...alert.actors.map((actor) => portrait(actor)));
  const words = element("span", { className: "words" }, element("strong", {}, alert.text), facts);
  const { proposal, before_and_after: pair } = alert;
  const picture = pair
    ? element("img", { className: "before-and-after", loading: "lazy", alt: "Before and after", src: pair })
    : proposal?.snapshot && snapshot(proposal, null);
  const open = () => (proposal ? play(proposal) : playMoment(alert).catch((error) => setText(facts, error.message)));
  const node = card(open, [picture, faces, words]);
  node.firstChild.disabled = !proposal && !alert.actors.length;
  if (!node.firstChild.disabled) node.append(likeLink(alert.actors[0]?.actor ?? proposal.id));
  return node;
}

function caveats({ alerts, never_named: unknown, never_ruled_out: unasked }) {
  const search = (q) => element("a", { href: `#search?${new URLSearchParams({ q })}` }, "Search for it");
  const unnamed = (phrase) => [
    `Nothing was named “${phrase}” in that time. If it was not watched for then, the past cannot tell. `,
    search(phrase),
  ];
  const named = rule.actions?.length > unknown.length;
  const placed = !rule.object && (rule.zones || rule.crosses || rule.unattended);
  return [
    ...unknown.map(unnamed),
    ...unasked.map((phrase) => [
      `Nobody was found to be clearly not “${phrase}” in that time. That is only looked for while a saved rule asks.`,
    ]),
    rule.not_actions && ["“Clearly not” leaves out anyone who is too small, cut off or in the dark."],
    named && ["Actions are as they were named then, so the time before a phrase was watched for shows none."],
    placed && ["Places are worked out from stored paths, with today’s zones and lines. A brief step can be missed."],
    rule.state && ["States are as they were seen then, so the time before one was taught shows none."],
    rule.ask && ["The assistant is not asked about the past here, so it might have withheld some of these."],
    alerts.some((alert) => alert.before_and_after) && ["Two pictures side by side show the place before and after."],
    alerts.some((alert) => alert.proposal?.snapshot && !alert.before_and_after) && [
      "A single picture shows the activity with which it began.",
    ],
  ].filter(Boolean);
}

function render(found) {
  const { count, alerts, since, actor_count: actors } = found;
  const fired = count
    ? `It would have fired ${count === 1 ? "once" : counted(count, "time")}`
    : found.never_named.length || found.never_ruled_out.length
      ? "The past shows nothing like it"
      : "It would not have fired";
  const among = !actors ? "" : `, judging by ${counted(actors, "actor")}`;
  const shown = count > alerts.length ? [[`These are the latest ${alerts.length}.`]] : [];
  setText(byId("rule-sentence"), found.text);
  verdict.replaceChildren(element("strong", {}, fired), ` since ${moment(since)}${among}.`);
  remarks.replaceChildren(
    ...[...caveats(found), ...shown].map((words) => element("p", { className: "hint" }, ...words)),
  );
  const pictures = (alert) => [alert.actors.length, alert.proposal?.snapshot, alert.before_and_after];
  const shape = JSON.stringify(alerts.map((alert) => [alert.text, Math.round(alert.start_utc), pictures(alert)]));
  if (list.dataset.shape !== shape) list.replaceChildren(...alerts.map(resultCard));
  list.dataset.shape = shape;
}

const run = coalesced(async (outdated) => {
  timer = null;
  const asked = rule;
  if (!asked || byId("rules").hidden) return;
  const found = await request("POST", "rules/preview", {}, asked).catch((error) => error);
  if (outdated() || asked !== rule) return;
  byId("rule-editor").ariaBusy = null;
  if (!(found instanceof Error)) return render(found);
  clear();
  verdict.replaceChildren(element("span", { className: "failed" }, found.message));
});

function clear() {
  for (const node of [list, verdict, remarks, byId("rule-sentence")]) node.replaceChildren();
  delete list.dataset.shape;
}

/** null ends it. */
export function preview(wanted) {
  rule = wanted;
  byId("rule-editor").ariaBusy = "true";
  if (!wanted) clear();
  clearTimeout(timer);
  timer = setTimeout(run, TYPING_PAUSE);
}

live.addEventListener("event", ({ detail }) => {
  if (rule && NEWS.includes(detail.type)) timer ??= setTimeout(run, REFRESH);
});
live.addEventListener("connected", run);
