// Talking to the server.

export const OFFLINE = "The server has stopped, so nothing more can be saved. Start leafgauge again.";

const [, secret, project] = location.pathname.split("/");
export const PROJECT = project;
export const homeApi = (path) => `/${secret}/api/${path}`;

export class ServerError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// Firefox cuts the requests of a page that is being left. That is no fault, unless the page stays after all.
const LEAVING_MS = 5000;
let leaving;
addEventListener("beforeunload", () => (leaving = new Promise((done) => setTimeout(done, LEAVING_MS))));

async function cutShort() {
  await leaving;
  throw new ServerError(OFFLINE, 0);
}

export async function request(address, options) {
  const response = await fetch(address, options).catch(cutShort);
  if (response.ok) return response;
  const { message } = await response.json().catch(() => ({}));
  throw new ServerError(message ?? "leafgauge met a fault of its own. Reload the page, and try again.", response.status);
}

// Relative, since the page's own address holds the secret and names the project.
export const url = (path, query = {}) => `${path.startsWith("/") ? "" : "api/"}${path}?${new URLSearchParams(query)}`;
export const get = async (path, query) => (await request(url(path, query))).json().catch(cutShort);

export async function post(path, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(url(path), options)).json().catch(cutShort);
}
