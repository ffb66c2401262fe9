// Requests to Amends. Addresses are relative, so they carry the token that the page's own has.

const PATIENCE = 20_000;
const LARGEST_PARTING_WORD = 15_000; // a request that outlives its page must be under 64 kB

export class Failure extends Error {
  constructor(message, status) {
    super(message);
    this.isSilence = status === 0;
    this.isStale = status === 409;
    this.mayPass = status !== 400 && status !== 409 && status !== 413;
  }
}

export async function ask(path, fields) {
  const body = JSON.stringify(fields);
  let response, text;
  try {
    response = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body,
      keepalive: body.length < LARGEST_PARTING_WORD,
      signal: AbortSignal.timeout(PATIENCE),
    });
    text = await response.text();
  } catch {
    throw new Failure("Amends does not answer. Is “amends prefs collect” still running?", 0);
  }
  if (!response.ok) throw new Failure(text, response.status);
  return JSON.parse(text);
}
