// Where documents come from: the server, or the report's own file.

import { searchPages } from "./search.js";
import { mode } from "./route.js";

/** A document that cannot be had. Its message is written for the reader. */
export class Trouble extends Error {}

export const readDocument = mode === "report" ? fromReport : fromServer;

async function fromServer(name, run) {
  const query = new URLSearchParams(run ? { run, name } : { name });
  const response = await fetch(`document?${query}`).catch(() => {
    throw new Trouble("The server has stopped. Start it again with `atoll view`.");
  });
  if (response.ok) return response.json();
  const told = await response.json().catch(() => null);
  throw new Trouble(told?.error ?? "The server failed. The terminal that runs it says why.");
}

const unpacked = {};

async function fromReport(name) {
  const id = name === "overview" ? name : "documents";
  const documents = await (unpacked[id] ??= unpack(document.getElementById(id).textContent));
  if (name.startsWith("search/")) return searchPages(documents, name.slice("search/".length));
  if (Object.hasOwn(documents, name)) return documents[name];
  throw new Trouble("This part of the run is not in the report.");
}

function unpack(base64) {
  const packed = new Blob([decoded(base64)]).stream();
  return new Response(packed.pipeThrough(new DecompressionStream("gzip"))).json();
}

export function decoded(base64) {
  const binary = atob(base64);
  return new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
}

/** For a `catch`: the trouble becomes the value, and any other error is still a bug. */
export function asValue(error) {
  if (error instanceof Trouble) return error;
  throw error;
}
