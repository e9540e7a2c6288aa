// The form that sets and removes tags, for one clip or many.

import { tell } from "./api.js";
import { el } from "./figure.js";

export function suggesting(list, properties) {
  const input = el("input", { autocomplete: "off", ...properties });
  input.setAttribute("list", list);
  return input;
}

/** What to say after the server has changed this many clips. */
export const changed = (count) => (count ? `Changed ${count} clip${count > 1 ? "s" : ""}.` : "Nothing changed.");

/** `apply` gets the change as the server takes it. With no kind, the label is a keyword. */
export function tagForm(apply) {
  const kind = suggesting("kinds", { name: "kind", placeholder: "kind: style", ariaLabel: "Kind of tag; leave empty for a keyword" });
  const label = suggesting("labels", { name: "label", placeholder: "label: sneaky", ariaLabel: "Label" });
  const remove = () => {
    if (!label.value.trim()) return tell("Type the label to remove, and its kind unless it is a keyword.", true);
    return apply({ remove: [{ kind: kind.value, label: label.value }] });
  };
  const onsubmit = (event) => {
    event.preventDefault();
    if (!label.value.trim()) return tell("Type a label first.", true);
    return apply(kind.value.trim() ? { set: { [kind.value]: label.value } } : { add: [label.value] });
  };
  return el("form", { className: "tagging", onsubmit }, kind, label, el("button", {}, "Set tag"), el("button", { type: "button", onclick: remove }, "Remove"));
}
