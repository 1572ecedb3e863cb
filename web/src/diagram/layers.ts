import { type GraphLabel, graphlib, layout } from "@dagrejs/dagre";
import { type Box, GUTTER, type Point } from "./shapes";

export interface Vertex extends Box {
  next: Vertex[];
  /** Where its edges turn to pass the rows on their way. */
  lanes: Point[];
}

// Dagre recurses, and slows sharply with size. So it is given a band of rows at a time, and none that is too large.
const BAND_ROWS = 40;
const MOST_CELLS = 3000;

let last: { shape: string; placed: Vertex[] } | undefined;

/** Gives each vertex its place, top down, with each as high up as its predecessors allow. */
export function arrange(vertices: Vertex[], turn: number) {
  // Typing in a step's settings changes the document with each key, but seldom its shape.
  const numbers = new Map(vertices.map((vertex, index) => [vertex, index]));
  const shape = vertices.map(({ width, height, next }) => [width, height, next.map((to) => numbers.get(to))]).join(";");
  if (last?.shape !== shape) {
    place(vertices, turn);
    last = { shape, placed: vertices };
  }
  for (const [index, { x, y, lanes }] of last.placed.entries()) Object.assign(vertices[index] ?? {}, { x, y, lanes });
}

function place(vertices: Vertex[], turn: number) {
  const ranks = rank(vertices);
  const rows: Vertex[][] = [];
  for (const [vertex, at] of ranks) rows[at] = [...(rows[at] ?? []), vertex];
  const tops = placeRows(rows, turn);
  let [first, reach, cells] = [0, 0, 0];
  for (const [at, row] of rows.entries()) {
    const isNeck = row.length === 1 && reach <= at;
    if (at === rows.length - 1 || (isNeck && at - first >= BAND_ROWS)) {
      const band = rows.slice(first, at + 1);
      if (cells > MOST_CELLS || band.length > MOST_CELLS / 5) spread(band);
      else placeBand(band.flat(), (vertex) => (ranks.get(vertex) ?? 0) - first, tops.slice(first), turn);
      [first, cells] = [at, 0];
    }
    for (const next of row.flatMap((vertex) => vertex.next)) {
      reach = Math.max(reach, ranks.get(next) ?? 0);
      cells += Math.abs((ranks.get(next) ?? 0) - at);
    }
  }
}

/** The longest path to each vertex. A cycle, which a draft may have, is broken where it is first entered. */
function rank(vertices: Vertex[]): Map<Vertex, number> {
  const waiting = new Map<Vertex, number>();
  for (const next of vertices.flatMap((vertex) => vertex.next)) waiting.set(next, (waiting.get(next) ?? 0) + 1);
  const lowest = new Map<Vertex, number>();
  const ranks = new Map<Vertex, number>();
  for (const root of [...vertices.filter((vertex) => !waiting.has(vertex)), ...vertices]) {
    const ready = [root];
    for (const vertex of ready) {
      if (ranks.has(vertex)) continue;
      const at = lowest.get(vertex) ?? 0;
      ranks.set(vertex, at);
      for (const next of vertex.next) {
        lowest.set(next, Math.max(lowest.get(next) ?? 0, at + 1));
        waiting.set(next, (waiting.get(next) ?? 0) - 1);
        if (waiting.get(next) === 0) ready.push(next);
      }
    }
  }
  return ranks;
}

function placeRows(rows: Vertex[][], turn: number): number[] {
  let y = 0;
  return rows.map((row, at) => {
    const top = y;
    for (const vertex of row) vertex.y = top;
    const turns = row.length > 1 || (rows[at + 1]?.length ?? 0) > 1;
    y += Math.max(...row.map((vertex) => vertex.height)) + (turns ? turn + 12 : turn);
    return top;
  });
}

function placeBand(band: Vertex[], rowOf: (vertex: Vertex) => number, tops: number[], turn: number) {
  const graph = new graphlib.Graph();
  const ids = new Map(band.map((vertex, index) => [vertex, `v${index}`]));
  const byId = new Map([...ids].map(([vertex, id]) => [id, vertex]));
  // Dagre takes a function here, though its types do not say so. It keeps every other rank for edges.
  const ranker = (ranked: typeof graph) => {
    for (const id of ranked.nodes()) {
      const vertex = byId.get(id);
      ranked.node(id).rank = vertex ? 2 * rowOf(vertex) + 1 : 0;
    }
  };
  graph.setGraph({ nodesep: GUTTER, edgesep: GUTTER, ranker: ranker as unknown as GraphLabel["ranker"] });
  for (const [{ width }, id] of ids) graph.setNode(id, { width: Math.max(width, 96), height: 10 });
  const edges = [...ids].flatMap(([from, v]) =>
    from.next.flatMap((to) => {
      const w = ids.get(to);
      return w && rowOf(to) > rowOf(from) ? [{ from, v, w }] : [];
    }),
  );
  for (const { v, w } of edges) graph.setEdge(v, w, {});
  // The order as written keeps Yes on the left of No.
  layout(graph, { disableOptimalOrderHeuristic: true });
  const shift = (band[0]?.x ?? 0) - graph.node("v0").x;
  for (const [vertex, id] of ids) vertex.x = graph.node(id).x + shift;
  for (const { from, v, w } of edges) {
    const passed = (graph.edge(v, w).points as Point[]).slice(1, -1).filter((_, index) => index % 2 === 1);
    if (passed.length)
      from.lanes = passed.map(({ x }, index) => ({ x: x + shift, y: (tops[rowOf(from) + index + 1] ?? 0) - turn }));
  }
}

/** Plain centred rows, in which lines may pass behind steps. */
function spread(rows: Vertex[][]) {
  const middle = rows[0]?.[0]?.x ?? 0;
  for (const row of rows) {
    let x = middle - row.reduce((total, { width }) => total + width + GUTTER, 0) / 2;
    for (const vertex of row) {
      vertex.x = x + (vertex.width + GUTTER) / 2;
      x += vertex.width + GUTTER;
    }
  }
}
