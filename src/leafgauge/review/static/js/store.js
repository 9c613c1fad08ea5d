// What the pages share: the run, its photos, and the order in which the gallery lists them.

import { get } from "./api.js";

export const store = { run: null, photos: [], listed: [], busy: false };

export async function loadRun() {
  store.run = await get("run");
}

export async function loadPhotos() {
  const { columns, rows } = await get("photos");
  store.photos = rows.map((row) => {
    const photo = {};
    columns.forEach((column, index) => (photo[column] = row[index]));
    return photo;
  });
}

export const photoLink = (name) => `#/photo/${encodeURIComponent(name)}`;
