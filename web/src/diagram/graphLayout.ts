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
  const caps: [Vertex, string][] = [];
  const cap = (text: string) => {
    const added = vertex(CAP);
    caps.push([added, text]);
    return added;
  };
  const start = ways.start && cap("Start");
  const cards = steps.map((step) => {
    const block = layout.card(step, true);
    return { step, block, at: vertex(block) };
  });
  const byKey = new Map(cards.map(({ step, at }) => [step.key, at]));
  const lead = (from: Vertex, way: Way, step?: Step) => {
    const label = wayLabel(way, step);
    const chip = vertex({ width: layout.chipWidth(label), height: label || layout.editable ? CHIP_HEIGHT : 0 });
    const to = (way.to !== null && byKey.get(way.to)) || cap(way.note === "stops" ? "Stop" : "End");
    from.next.push(chip);
    chip.next.push(to);
    return { way, label, from, chip, to };
  };
  const lines = [
    ...(start && ways.start ? [lead(start, ways.start)] : []),
    ...cards.flatMap(({ step, at }) => (ways.out.get(step) ?? []).map((way) => lead(at, way, step))),
  ];

  arrange(vertices, TURN);
  for (const { block, at } of cards) block.draw({ x: at.x, y: at.y });
  for (const [{ x, y }, text] of caps) drawing.caps.push({ x, y, ...CAP, text });
  for (const { way, label, from, chip, to } of lines)
    drawing.lines.push({
      way,
      label,
      chip,
      points: route(bottomOf(from), chip, to, chip.lanes),
      blunt: way.to === null,
    });
}
