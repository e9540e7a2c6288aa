// The page: what is being asked, and the grid, facets and selection that answer it.

import { $, ask, partOf, tell } from "./api.js";
import { openDetail, openHit, setUpDetail } from "./detail.js";
import { card, el } from "./figure.js";
import { showMap } from "./map.js";
import { changed, suggesting, tagForm } from "./tagging.js";

const PAGE = 48, FACETS = 14;
const DOUBLE_CLICK_MS = 500;
const selected = new Set(); // the ids of ticked cards; only those in the grid count
let state = { view: "clips", terms: "", like: null, by: "motion", body: "", mirror: false, fold: false, ...history.state };
let hits = [], turn = 0;

function go(change) {
  state = { ...state, ...change };
  history.pushState(state, "");
  selected.clear();
  tell("");
  scrollTo(0, 0);
  return refresh();
}

function showControls() {
  const { view, like } = state;
  for (const id of ["terms", "by", "body"]) $(id).value = state[id];
  for (const id of ["mirror", "fold"]) $(id).checked = state[id];
  for (const button of document.querySelectorAll("[data-view]")) button.ariaPressed = button.dataset.view === view;
  $("example").hidden = !like || view !== "clips";
  $("example-name").textContent = like ? like.name + (like.end ? ` ${like.start}:${like.end}` : "") : "";
  $("body").disabled = state.by !== "motion";
  $("folding").hidden = view !== "clips";
  $("map").hidden = view !== "map";
  $("more").hidden = true;
  showSelection();
}

function search(skip, k) {
  const { terms, like, by, body, mirror, fold } = state;
  return ask("search", { terms, like, by, body: by === "motion" ? body : "", mirror, fold, skip, k });
}

/** Ask again, keeping as many cards as `count`. An answer that a later question has overtaken is dropped. */
async function refresh(count = PAGE) {
  const mine = ++turn, terms = `?terms=${encodeURIComponent(state.terms)}`, { view } = state;
  showControls();
  $("count").textContent = "Searching…";
  const asked = view === "clips" ? search(0, count) : ask((view === "map" ? "moods" : "review") + terms);
  const [answer, facets] = await Promise.all([asked, ask(`facets${terms}`)]).catch((error) => {
    if (mine === turn) { $("count").textContent = ""; showHits([]); }
    throw error;
  });
  if (mine !== turn) return;
  showHits(answer.hits ?? []);
  $("more").hidden = view !== "clips" || hits.length < count;
  showFacets(facets.facets);
  if (view === "map") showMap(answer);
  $("count").textContent = summary(facets.total, answer);
}

function showHits(shown) {
  hits = shown;
  $("grid").replaceChildren(...hits.map(hitCard));
  showSelection();
}

function summary(total, answer) {
  if (!total) return state.terms ? "No clips match. Try fewer words." : "The index is empty. Add clips with: mocapstyle index FOLDER";
  if (state.view === "map") return answer.id.length ? `${answer.id.length} of ${total} clips have a gait. Click one to open it.` : "None of these clips has a gait to read emotion from.";
  if (state.view === "review") return hits.length ? "The least certain tags. Confirm or correct each, then Teach." : "Nothing is left to review.";
  return !hits.length ? "No other clips match." : state.like ? `The most alike of ${total} clips` : `${total} clip${total > 1 ? "s" : ""}`;
}

async function more() {
  const mine = turn;
  $("more").hidden = true;
  const answer = await search(hits.length, PAGE);
  if (mine !== turn) return;
  const fresh = answer.hits.filter((hit) => !hits.some((old) => old.id === hit.id));
  hits.push(...fresh);
  $("grid").append(...fresh.map(hitCard));
  $("more").hidden = answer.hits.length < PAGE || !fresh.length;
}

const again = () => refresh(Math.min(Math.max(hits.length, PAGE), 500));

function hitCard(hit) {
  const query = state.view === "clips" ? state.like : null;
  const node = card(hit, () => ask("motion/preview", partOf(hit)), Boolean(query));
  const box = el("input", { type: "checkbox", ariaLabel: "Select", tabIndex: -1, checked: selected.has(hit.id), onchange: () => {
    selected[box.checked ? "add" : "delete"](hit.id);
    showSelection();
  } });
  node.tabIndex = 0;
  node.append(box, hit.kind ? reviewForm(hit, node) : "");
  node.onclick = (event) => event.target.closest("input, form") || openHit(hit, query);
  node.onkeydown = (event) => {
    if (event.target !== node) return;
    const cards = [...$("grid").children], columns = getComputedStyle($("grid")).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    const act = step ? () => cards[cards.indexOf(node) + step]?.focus() : { Enter: () => openHit(hit, query), " ": () => box.click() }[event.key];
    if (act) { event.preventDefault(); act(); }
  };
  return node;
}

function reviewForm(hit, node) {
  const tag = hit.tags[hit.kind], label = suggesting("labels", { value: tag.confidence > 0.2 ? tag.guess : "", placeholder: hit.kind, ariaLabel: hit.kind, required: true });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (node.inert) return;
    // The card keeps its place for a moment, so that the second half of a double click falls on no other.
    node.inert = true;
    const pause = new Promise((resolve) => { setTimeout(resolve, DOUBLE_CLICK_MS); });
    await ask("tags", { clips: [{ id: hit.id, digest: hit.digest }], set: { [hit.kind]: label.value } }).catch((error) => {
      node.inert = false;
      throw error;
    });
    await pause;
    node.nextElementSibling?.querySelector("form input").select();
    node.remove();
    hits = hits.filter((each) => each !== hit);
    showSelection();
    if (!$("grid").children.length) await refresh();
  };
  node.append(el("div", {}, `${hit.kind}: ${tag.guess}? ${Math.round(100 * tag.confidence)}% sure`));
  return el("form", { onsubmit }, label, el("button", {}, "OK"));
}

function showFacets(facets) {
  const words = state.terms.match(/(?:"[^"]*"?|[^\s"])+/g) ?? [], quoted = (text) => (/\s/.test(text) ? `"${text}"` : text);
  const groups = Object.entries(facets).filter(([, counts]) => Object.keys(counts).length);
  $("facets").replaceChildren(...groups.flatMap(([kind, counts]) => {
    const buttons = Object.entries(counts).sort((a, b) => b[1] - a[1]).map(([label, count]) => {
      const term = `${quoted(kind)}:${quoted(label)}`, on = words.includes(term);
      const onclick = () => go({ terms: (on ? words.filter((word) => word !== term) : [...words, term]).join(" ") });
      return el("button", { ariaPressed: on, onclick }, el("span", {}, label), el("span", { className: "faint" }, String(count)));
    });
    const rest = buttons.splice(FACETS);
    return [el("h3", {}, kind), ...buttons, rest.length ? el("details", {}, el("summary", { className: "faint" }, `${rest.length} more`), ...rest) : ""];
  }));
  const options = (values) => [...new Set(values)].map((value) => el("option", { value }));
  $("kinds").replaceChildren(...options(["style", "action", "emotion", "performer", ...Object.keys(facets).filter((kind) => kind !== "keyword")]));
  $("labels").replaceChildren(...options(groups.flatMap(([, counts]) => Object.keys(counts))));
}

function showSelection() {
  const inGrid = new Set(hits.map((hit) => hit.id));
  for (const id of selected) if (!inGrid.has(id)) selected.delete(id);
  $("selection").hidden = !selected.size;
  $("selected").textContent = `${selected.size} selected`;
}

function selectAll(on) {
  for (const box of document.querySelectorAll(".card > input")) if (box.checked !== on) box.click();
  if (!on) selected.clear();
  showSelection();
}

async function searchWith(file) {
  if (!file) return;
  $("detail").close();
  tell(`Reading ${file.name}…`);
  const { source } = await ask(`upload?name=${encodeURIComponent(file.name)}`, file);
  await go({ view: "clips", like: { source, name: file.name } });
}

async function teach() {
  $("teach").disabled = true;
  tell("Learning from your tags…");
  const { kinds } = await ask("teach", {}).finally(() => { $("teach").disabled = false; });
  await again();
  const outcome = ({ kind, accuracy, note }) => `${kind}: ${[accuracy !== null && `${Math.round(100 * accuracy)}% right on held-out clips`, note].filter(Boolean).join("; ")}`;
  tell(`Taught ${kinds.map(outcome).join(". ")}.`);
}

setUpDetail({ like: (like, by) => go({ view: "clips", like, by }), edited: again });
$("search").onsubmit = (event) => { event.preventDefault(); return go({ terms: $("terms").value }); };
$("terms").oninput = () => { if (!$("terms").value && state.terms) go({ terms: "" }); };
for (const id of ["by", "body"]) $(id).onchange = () => go({ [id]: $(id).value });
for (const id of ["mirror", "fold"]) $(id).onchange = () => go({ [id]: $(id).checked });
for (const button of document.querySelectorAll("[data-view]")) button.onclick = () => go({ view: button.dataset.view });
$("example-name").onclick = () => openDetail(state.like);
$("example-clear").onclick = () => go({ like: null });
$("select-all").onclick = () => selectAll(true);
$("select-none").onclick = () => selectAll(false);
$("selection-form").append(tagForm(async (change) => {
  const ticked = hits.filter((hit) => selected.has(hit.id));
  const targets = ticked.map(({ id, digest, start, end }) => ({ id, digest, frames: $("whole-clips").checked ? null : [start, end] }));
  const { clips } = await ask("tags", { clips: targets, ...change });
  await again();
  tell(changed(clips));
}));
$("teach").onclick = teach;
$("more").onclick = more;
new IntersectionObserver(([entry]) => entry.isIntersecting && !$("more").hidden && more(), { rootMargin: "400px" }).observe($("more"));
$("choose").onclick = () => $("file").click();
$("file").onchange = () => searchWith($("file").files[0]).finally(() => { $("file").value = ""; });
addEventListener("dragover", (event) => { event.preventDefault(); document.body.classList.add("dropping"); });
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
addEventListener("drop", (event) => { event.preventDefault(); document.body.classList.remove("dropping"); searchWith(event.dataTransfer.files[0]); });
addEventListener("keydown", (event) => { if (event.key === "/" && !event.target.matches("input")) { event.preventDefault(); $("terms").select(); } });
addEventListener("popstate", (event) => { state = event.state ?? state; selected.clear(); tell(""); refresh(); });
$("side").open = innerWidth > 720;
history.replaceState(state, "");
refresh();
