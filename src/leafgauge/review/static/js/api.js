// Talking to the server.

export const OFFLINE = "The server has stopped, so nothing more can be saved. Run leafgauge review again.";

export class ServerError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function request(address, options) {
  let response;
  try {
    response = await fetch(address, options);
  } catch {
    throw new ServerError(OFFLINE, 0);
  }
  if (response.ok) return response;
  const { message } = await response.json().catch(() => ({}));
  throw new ServerError(message ?? "Something went wrong. The terminal has the details.", response.status);
}

// Relative, since the page's own address holds the secret and names the project.
export const url = (path, query = {}) => `api/${path}?${new URLSearchParams(query)}`;
export const get = async (path, query) => (await request(url(path, query))).json();

export async function post(path, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(url(path), options)).json();
}
