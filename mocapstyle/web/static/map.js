// Every walk by valence and arousal.

import { $, ask } from "./api.js";
import { openHit } from "./detail.js";
import { fileName } from "./figure.js";

const COLOURS = { happy: "#ffd54a", angry: "#ff6b5e", sad: "#58b0ff", neutral: "#8fd6a4", "": "#7d8696" };
const canvas = $("map");
let moods = { id: [] }, places = [], current = -1;

export function showMap(given) {
  [moods, current] = [given, -1];
  paint();
}

function paint(caption = "") {
  const { clientWidth: width, clientHeight: height } = canvas, pen = canvas.getContext("2d");
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  const place = (valence, arousal) => [((valence + 0.85) / 1.65) * width, ((0.98 - arousal) / 1.5) * height];
  const [x, y] = place(0, 0), write = (text, align, left, top, colour = "#a0a8b6") =>
    Object.assign(pen, { textAlign: align, fillStyle: colour, font: "13px system-ui" }).fillText(text, left, top);
  pen.fillStyle = "#39404d";
  pen.fillRect(x, 0, 1, height);
  pen.fillRect(0, y, width, 1);
  places = moods.id.map((_, index) => place(moods.valence[index], moods.arousal[index]));
  const radius = places.length > 2000 ? 1.6 : 3.5;
  places.forEach(([left, top], index) => {
    pen.beginPath();
    pen.arc(left, top, index === current ? 8 : radius, 0, 7);
    Object.assign(pen, { fillStyle: COLOURS[moods.emotion[index]] ?? COLOURS[""] }).fill();
  });
  write("unpleasant", "left", 8, y - 6);
  write("pleasant", "right", width - 8, y - 6);
  write("agitated", "left", x + 6, 18);
  write("calm", "left", x + 6, height - 8);
  Object.entries(COLOURS).forEach(([name, colour], line) => write(`● ${name || "unsure"}`, "left", 10, 20 + 18 * line, colour));
  write(caption, "left", 10, 122, "#e8eaee");
}

async function choose(index) {
  if (index === current || !places[index]) return;
  current = index;
  const { hit } = await ask(`clips/${moods.id[index]}`);
  if (index === current) paint(fileName(hit.path));
}

/** The point with the least `cost(dx, dy)` from here, or -1. */
function nearest(x, y, cost) {
  const costs = places.map(([left, top]) => cost(left - x, top - y));
  return costs.reduce((best, each, index) => (each < (costs[best] ?? Infinity) ? index : best), -1);
}

const under = (event) => nearest(event.offsetX, event.offsetY, (dx, dy) => (Math.hypot(dx, dy) < 24 ? Math.hypot(dx, dy) : Infinity));
const open = async (index) => places[index] && openHit((await ask(`clips/${moods.id[index]}`)).hit);
canvas.onpointermove = (event) => choose(under(event));
canvas.onclick = (event) => open(under(event));
canvas.onkeydown = (event) => {
  if (event.key === "Enter") return open(current);
  const [right, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [];
  if (right === undefined) return;
  event.preventDefault();
  return choose(current < 0 ? 0 : nearest(...places[current], (dx, dy) => (dx * right + dy * down > 0 ? Math.hypot(dx, dy) + Math.abs(dx * down + dy * right) : Infinity)));
};
addEventListener("resize", () => canvas.hidden || paint());
