// Talking to the server.

export const OFFLINE = "The server has stopped, so nothing more can be saved. Start leafgauge again.";

// A page that is served with no secret has neither, and can't reach the home page or another folder.
const [, secret, project] = location.pathname.split("/");
export const HOME = secret && `/${secret}/`;
export const PROJECT = project;
export const homeApi = (path) => `${HOME}api/${path}`;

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
  throw new ServerError(message ?? "leafgauge met a fault of its own. Reload the page, and try again.", response.status);
}

// Relative, since the page's own address holds the secret and names the project.
export const url = (path, query = {}) => `${path.startsWith("/") ? "" : "api/"}${path}?${new URLSearchParams(query)}`;
export const get = async (path, query) => (await request(url(path, query))).json();

export async function post(path, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(url(path), options)).json();
}
