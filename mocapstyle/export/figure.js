// Moving stick figures and the cards that hold them, for the web app and for stand-alone pages.

/** An element. Children that are strings become text, never markup. */
export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export const fileName = (path) => path.split(/[\\/]/).pop();

/** Decode what `pack_motion` made. */
export function unpack(packed) {
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;
  const path = new Float32Array(bytes(packed.path));
  return { ...packed, joints: new Int16Array(bytes(packed.joints)), path, length: path.length / 3 };
}

const COLOURS = { 1: "#58b0ff", 0: "#e8eaee", "-1": "#ff9a4d" };
export const CAMERA = { yaw: -0.7, pitch: 0.22, zoom: 1 };

/** Draw a fractional frame. The camera follows the pelvis, so travel shows in the floor. */
export function draw(canvas, motion, frame, camera = CAMERA) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d"), count = motion.parents.length;
  const low = Math.max(0, Math.min(Math.floor(frame), motion.length - 1)), high = Math.min(low + 1, motion.length - 1);
  const share = Math.min(Math.max(frame - low, 0), 1);
  const mix = (values, size, at) => values[low * size + at] * (1 - share) + values[high * size + at] * share;
  const root = [0, 1, 2].map((axis) => mix(motion.path, 3, axis));
  const scale = (Math.min(width, height) / 2.35) * camera.zoom, eye = Math.max(0.85, root[1] - 0.25);
  const [cosYaw, sinYaw, cosPitch, sinPitch] = [Math.cos(camera.yaw), Math.sin(camera.yaw), Math.cos(camera.pitch), Math.sin(camera.pitch)];
  const project = (x, y, z) => {
    const across = x * cosYaw - z * sinYaw, towards = x * sinYaw + z * cosYaw;
    const depth = towards * cosPitch + (y - eye) * sinPitch, near = (scale * 6) / (6 - depth);
    return [width / 2 + across * near, height * 0.52 - ((y - eye) * cosPitch - towards * sinPitch) * near, depth];
  };
  const stroke = (lines, colour, thickness) => {
    pen.beginPath();
    for (const [from, to] of lines) { pen.moveTo(from[0], from[1]); pen.lineTo(to[0], to[1]); }
    Object.assign(pen, { strokeStyle: colour, lineWidth: thickness, lineCap: "round" }).stroke();
  };
  pen.clearRect(0, 0, width, height);
  const floor = [];
  for (let line = -3; line <= 3; line++) {
    const [x, z] = [root[0], root[2]].map((along) => line / 2 - (along % 0.5));
    if (Math.abs(x) < 1.1) floor.push([project(x, 0, -1.1), project(x, 0, 1.1)]);
    if (Math.abs(z) < 1.1) floor.push([project(-1.1, 0, z), project(1.1, 0, z)]);
  }
  stroke(floor, "#414959", devicePixelRatio);
  const places = motion.parents.map((_, joint) => [0, 1, 2].map((axis) => mix(motion.joints, 3 * count, 3 * joint + axis) / 1000));
  const shadow = places.map(([x, , z]) => project(x, 0, z)), points = places.map(([x, y, z]) => project(x, y + root[1], z));
  stroke(shadow.map((point, joint) => [point, shadow[motion.parents[joint]]]), "#0006", scale * 0.06);
  for (const joint of [...points.keys()].sort((a, b) => points[a][2] - points[b][2])) {
    const [from, to] = [points[joint], points[motion.parents[joint]]];
    if (joint !== motion.crown) stroke([[from, to]], COLOURS[motion.sides[joint]], scale * 0.05);
    else stroke([[0.45, 0.6].map((part) => [0, 1].map((axis) => from[axis] * part + to[axis] * (1 - part)))], COLOURS[0], scale * 0.16);
  }
}

// One loop plays the cards in view; the others cost nothing, and their poses are fetched only when they near it.
const players = new WeakMap(), inView = new Set();
const still = matchMedia("(prefers-reduced-motion: reduce)");
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const player = players.get(target);
    if (!isIntersecting) { inView.delete(target); continue; }
    inView.add(target);
    player.loading ??= player.load().then((packed) => { player.motion = unpack(packed); }, () => { player.loading = null; });
  }
}, { rootMargin: "150px" });
(function tick(now = 0) {
  for (const node of inView) {
    const { motion, canvas } = players.get(node);
    if (!node.isConnected) { inView.delete(node); watcher.unobserve(node); }
    if (!motion || document.querySelector("dialog[open]")) continue;
    const paused = still.matches && !node.matches(":hover, :focus-within");
    draw(canvas, motion, paused ? motion.length / 2 : ((now / 1000) * motion.fps) % motion.length);
  }
  requestAnimationFrame(tick);
})();

export function chips(tags) {
  const known = Object.entries(tags).filter(([, tag]) => tag.label);
  return el("div", { className: "chips" }, ...known.map(([kind, tag]) =>
    el("span", { className: `chip ${tag.source}`, title: `${kind}: ${tag.source}, ${Math.round(100 * tag.confidence)}% sure` },
      tag.source === "stock" && kind !== "action" ? `${kind}: ${tag.label}` : tag.label)));
}

const breakable = (name) => name.split(/(?<=_)|(?<=[a-z])(?=[A-Z])/).flatMap((word) => [word, el("wbr")]);

/** A hit as a card; `load` gives its packed motion. */
export function card(hit, load, scored) {
  const canvas = el("canvas"), seconds = (frame) => (frame / hit.fps).toFixed(1);
  const details = [
    scored && hit.score.toFixed(2),
    `${hit.start}:${hit.end} (${hit.start ? `${seconds(hit.start)}–` : ""}${seconds(hit.end)} s)`,
    hit.take && fileName(hit.path),
    hit.character && `character ${hit.character}`,
    hit.mirrored && "mirrored",
    hit.offline && "offline",
    hit.duplicates.length && `+${hit.duplicates.length} copies`,
  ];
  const node = el("article", { className: "card" }, canvas,
    el("div", { className: "name", title: hit.path }, ...breakable(hit.take || fileName(hit.path).replace(/\.[^.]*$/, ""))),
    el("div", { className: "faint" }, details.filter(Boolean).join(" · ")), chips(hit.tags));
  players.set(node, { canvas, load });
  watcher.observe(node);
  return node;
}
