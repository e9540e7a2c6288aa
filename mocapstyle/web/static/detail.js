// One clip in large: beside the query and in time with it, with a timeline to choose a range, and its tags.

import { $, ask, partOf, send, tell } from "./api.js";
import { CAMERA, draw, el, fileName, unpack } from "./figure.js";
import { changed, tagForm } from "./tagging.js";

const WHOLE = [0, 0]; // the frames of a tag on a whole clip
const SAVING_MS = 60_000;
const camera = { ...CAMERA };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
let shown = null, playing = true, seconds = 0, last = 0, edited = false, hooks;

/** `subject` has a source, a name and perhaps a range; `query`, if given, plays beside it. */
export async function openDetail(subject, query, mirrored = false) {
  const beside = query && [ask("motion/whole", query), ask("align", { query, hit: subject, mirrored })];
  const [whole, queryMotion, alignment] = await Promise.all([ask("motion/whole", { source: subject.source }), ...(beside || [])]);
  shown = { ...subject, motion: unpack(whole), query: query && unpack(queryMotion), path: alignment?.path };
  seconds = 0;
  $("detail-name").textContent = subject.name;
  $("query-caption").textContent = query ? `Query: ${query.name}` : "";
  $("hit-caption").textContent = query ? `In time with the query${mirrored ? ", which it mirrors" : ""}` : "Drag to orbit. Left is blue, right is orange.";
  $("query-figure").hidden = !query;
  $("indexed").hidden = typeof subject.source !== "number";
  $("on-range").checked = false;
  setRange(subject.start ?? whole.range[0], subject.end ?? whole.range[1], true);
  if (!$("indexed").hidden) await showTags();
  $("detail").showModal();
  tell("");
}

export const openHit = (hit, query) => openDetail({ ...partOf(hit), name: fileName(hit.path) + (hit.take ? ` [${hit.take}]` : "") }, query, hit.mirrored);

const shareOf = (frame) => (frame - shown.motion.range[0]) / (shown.motion.range[1] - shown.motion.range[0]);

function setRange(start, end, aligned = false) {
  const [first, stop] = shown.motion.range;
  shown.start = clamp(Math.round(start) || 0, first, stop - 1);
  shown.end = clamp(Math.round(end) || stop, shown.start + 1, stop);
  if (!aligned && shown.path) {
    shown.path = null;
    $("hit-caption").textContent = "Your range";
  }
  [$("start").value, $("end").value] = [shown.start, shown.end];
  Object.assign($("range").style, { left: `${100 * shareOf(shown.start)}%`, right: `${100 - 100 * shareOf(shown.end)}%` });
  $("download").href = `api/clips/${shown.source}/bvh?start=${shown.start}&end=${shown.end}`;
}

async function showTags() {
  const { clip } = await ask(`clips/${shown.source}`), { facts } = clip;
  shown.file = clip.path;
  shown.digest = clip.digest;
  const chip = (text, source, kind, label, frames = WHOLE) => el("span", { className: `chip ${source}` }, text, " ",
    source === "user" && el("button", { className: "link", ariaLabel: `Remove ${text}`, onclick: () => edit({ remove: [{ kind, label, frames }], shown: true }) }, "✕"));
  const spanChip = ({ kind, label, start, end }, note) =>
    chip(`${kind && `${kind}: `}${label}${end ? ` on ${start}:${end}` : ""}${note}`, "user", kind, label, [start, end]);
  $("detail-tags").replaceChildren(
    ...Object.entries(clip.tags).filter(([, tag]) => tag.guess).map(([kind, tag]) =>
      chip(`${kind}: ${tag.label ?? `unsure (${tag.guess}?)`}${tag.source === "user" ? "" : ` ${Math.round(100 * tag.confidence)}%`}`, tag.source, kind, tag.label)),
    ...clip.keywords.map((word) => chip(word, "user", "", word)),
    ...clip.ranges.map((span) => spanChip(span, "")),
    ...clip.aside.map((span) => spanChip(span, " of an earlier version")));
  $("facts").textContent = [`${facts.duration.toFixed(1)} s at ${clip.fps} fps`, `${facts.speed.toFixed(1)} m/s`, facts.cadence && `${Math.round(facts.cadence)} steps/min`,
    facts.in_place && "in place", facts.loops && "loops", facts.turns && `turns ${facts.turns}`].filter(Boolean).join(" · ");
}

/** The tags are shown afresh even if the edit is refused, as somebody else may have changed them. */
async function edit(change, frames = null) {
  edited = true;
  try {
    const { clips } = await ask("tags", { clips: [{ id: shown.source, digest: shown.digest, frames }], ...change });
    tell(clips ? "" : changed(0));
  } finally {
    await showTags();
  }
}

/** Fetched first, so that a refusal is shown as a message and not saved as a file. */
async function download(event) {
  event.preventDefault();
  const response = await send(`clips/${shown.source}/bvh?start=${shown.start}&end=${shown.end}`);
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

function tick(now) {
  if (playing) seconds += (now - last) / 1000;
  last = now;
  if ($("detail").open) {
    const { motion, query, path } = shown, [from, to] = [shown.start, shown.end].map((frame) => shareOf(frame) * motion.length);
    const beat = query && (seconds * query.fps) % query.length;
    const frame = from + (path ? (path[Math.floor((beat / query.length) * path.length)] * motion.fps) / 30 : (seconds * motion.fps) % (to - from));
    if (query) draw($("query-canvas"), query, beat, camera);
    draw($("hit-canvas"), motion, frame, camera);
    $("playhead").style.left = `${(100 * frame) / motion.length}%`;
  }
  requestAnimationFrame(tick);
}

/** Call `move(event, firstEvent)` while the pointer is dragged from `node`. */
function onDrag(node, move) {
  node.onpointerdown = (first) => {
    node.setPointerCapture(first.pointerId);
    node.onpointermove = (event) => move(event, first);
  };
  node.onlostpointercapture = () => { node.onpointermove = null; };
}

function orbit(across, down) {
  camera.yaw -= across;
  camera.pitch = clamp(camera.pitch + down, -0.2, 1.4);
}

/** `given.like(example, by)` starts a search, and `given.edited()` hears that tags have changed. */
export function setUpDetail(given) {
  hooks = given;
  onDrag($("stage"), (event) => orbit(event.movementX / 120, event.movementY / 120));
  $("stage").onwheel = (event) => { event.preventDefault(); camera.zoom = clamp(camera.zoom * Math.exp(-event.deltaY / 600), 0.4, 3); };
  $("stage").onkeydown = (event) => {
    const step = { ArrowLeft: [-0.15, 0], ArrowRight: [0.15, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] }[event.key];
    if (step) { event.preventDefault(); orbit(...step); }
  };
  onDrag($("timeline"), (event, first) => {
    const box = $("timeline").getBoundingClientRect(), [low, high] = shown.motion.range;
    setRange(...[event, first].map((each) => low + ((each.clientX - box.left) / box.width) * (high - low)).sort((a, b) => a - b));
  });
  $("download").onclick = download;
  $("start").onchange = $("end").onchange = () => setRange($("start").valueAsNumber, $("end").valueAsNumber);
  $("whole").onclick = () => setRange(...shown.motion.range);
  $("play").onclick = () => { playing = !playing; $("play").textContent = playing ? "Pause" : "Play"; };
  $("copy").onclick = async () => {
    await navigator.clipboard?.writeText(shown.file).catch(() => {});
    tell(shown.file);
  };
  $("more-like").append(...["motion", "style", "performer", "gait"].map((by) => el("button", { onclick: () => {
    const { source, name, start, end, motion } = shown, whole = start === motion.range[0] && end === motion.range[1];
    edited = false;
    $("detail").close();
    return hooks.like(whole ? { source, name } : { source, name, start, end }, by);
  } }, by)));
  $("detail-form").append(tagForm((change) => edit(change, $("on-range").checked ? [shown.start, shown.end] : null)));
  $("detail-close").onclick = () => $("detail").close();
  $("detail").onclose = () => { if (edited) hooks.edited(); edited = false; };
  requestAnimationFrame(tick);
}
