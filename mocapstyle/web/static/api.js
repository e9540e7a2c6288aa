// Talking to the server, and telling the user when that fails.

export const $ = (id) => document.getElementById(id);

/** The response, unless it is an error. */
export async function send(path, body) {
  const request = body === undefined ? {} : body instanceof Blob
    ? { method: "POST", body }
    : { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(`api/${path}`, request).catch(() => {
    throw new Error("The server does not answer. Is `mocapstyle serve` still running?");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: "The server failed; its terminal says why." }));
  throw new Error(error);
}

export const ask = async (path, body) => (await send(path, body)).json();

export function tell(text, isError = false) {
  const line = $($("detail").open ? "detail-message" : "message");
  line.textContent = text;
  line.classList.toggle("error", isError);
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  tell(event.reason.message, true);
});

export const partOf = (hit) => ({ source: hit.id, start: hit.start, end: hit.end });
