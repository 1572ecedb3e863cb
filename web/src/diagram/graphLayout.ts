import type { Step } from "../document/types";
import { wayLabel } from "./labels";
import { arrange, type Vertex } from "./layers";
import type { Layout } from "./layout";
import { bottomOf, CAP, CHIP_HEIGHT, route, TURN } from "./shapes";
import type { Way } from "./ways";

/** The top level of a document in graph form. Each way's chip is a vertex too, so that it has room. */
export function drawGraph(layout: Layout, steps: Step[]) {
  const { ways, drawing } = layout;
  const vertices: Vertex[] = [];
  const vertex = ({ width, height }: { width: number; height: number }) => {
    const added: Vertex = { x: 0, y: 0, width, height, next: [], lanes: [] };
    vertices.push(added);
    return added;
  };
  const start = ways.start && vertex(CAP);
  const cards = steps.map((step) => {
    const block = layout.card(step, true);
    return { step, block, at: vertex(block) };
  });
  const byKey = new Map(cards.map(({ step, at }) => [step.key, at]));
  const lead = (from: Vertex, way: Way, step?: Step) => {
    const label = wayLabel(way, step);
    const to = way.to === null ? undefined : byKey.get(way.to);
    const size = { width: layout.chipWidth(label), height: label || layout.editable ? CHIP_HEIGHT : 0 };
    // An end hangs right under its chip, where no other line can be taken to lead to it.
    const at = vertex(to ? size : { ...size, height: size.height + TURN + CAP.height });
    from.next.push(at);
    if (to) at.next.push(to);
    return { way, label, from, size, at, to };
  };
  const lines = [
    ...(start && ways.start ? [lead(start, ways.start)] : []),
    ...cards.flatMap(({ step, at }) => (ways.out.get(step) ?? []).map((way) => lead(at, way, step))),
  ];

  arrange(vertices, TURN);
  for (const { block, at } of cards) block.draw({ x: at.x, y: at.y });
  if (start) drawing.caps.push({ x: start.x, y: start.y, ...CAP, text: "Start" });
  for (const { way, label, from, size, at, to } of lines) {
    const chip = { x: at.x, y: at.y, ...size };
    const end = { x: at.x, y: at.y + size.height + TURN };
    if (!to) drawing.caps.push({ ...end, ...CAP, text: way.note === "stops" ? "Stop" : "End" });
    drawing.lines.push({ way, label, chip, points: route(bottomOf(from), chip, to ?? end, at.lanes), blunt: !to });
  }
}
