// Calls to the service. Paths are relative, so the page also works under a proxy's prefix.

import { remembered } from "../views/theme.js";

const TOKEN_KEY = "streamminer-token";
let token = remembered("sessionStorage", TOKEN_KEY);

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => Boolean(token);

/** The token lasts as long as the tab. It goes in a header, never in an address or a cookie. */
export function setToken(value) {
  token = value;
  remembered("sessionStorage", TOKEN_KEY, value);
}

export async function call(path, { parameters = {}, body, signal } = {}) {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? null) !== null);
  const response = await fetch(given.length ? `${path}?${new URLSearchParams(given)}` : path, {
    method: body ? "POST" : "GET",
    headers: {
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(body && { "Content-Type": "application/json" }),
    },
    body: body && JSON.stringify(body),
    signal,
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(response.status, answer.error ?? `HTTP status ${response.status}`);
}

export const get = async (path, parameters) => (await call(path, { parameters })).json();

export const post = async (path, body, signal) => (await call(path, { body, signal })).json();

/** Words for a failed call. Anything else is a bug in the page, and must not be hidden. */
export function reasonOf(error) {
  if (error instanceof Refusal) return error.message;
  if (error instanceof TypeError && /fetch|network|load failed/i.test(error.message)) {
    return "The service did not answer.";
  }
  throw error;
}

/** Runs `task` one at a time. Any number of calls during a run lead to one more run after it. */
export function coalesced(task) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await task();
      }
    } finally {
      isRunning = false;
    }
  };
}
