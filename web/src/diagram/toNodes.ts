import { stepTitle } from "../document";
import type { Picture } from "./layout";
import { type Marks, markOf } from "./marks";
import type { DiagramNode } from "./nodes";
import type { Box, Line } from "./shapes";

interface View {
  marks: Marks;
  selected?: string | null;
  editable: boolean;
  stateOf: (line: Line) => string;
  isNear: (top: number, bottom: number) => boolean;
}

/** React Flow's nodes, in reading order, which is then the order of the Tab key. */
export function toNodes(picture: Picture, { marks, selected, editable, stateOf, isNear }: View): DiagramNode[] {
  const taken = new Map<string, number>();
  // A draft may use one key twice.
  const placed = (name: string, { x, y, width, height }: Box) => {
    taken.set(name, (taken.get(name) ?? 0) + 1);
    const position = { x: x - width / 2 - picture.left, y: y - picture.top };
    return { id: `${name}:${taken.get(name)}`, position, width, height, measured: { width, height } };
  };
  const shown = (box: Box) => isNear(box.y, box.y + box.height);
  const byKey = new Map(picture.steps.map((box) => [box.step.key, box]));
  const out = Map.groupBy(
    picture.lines.filter(({ way }) => way.exit !== "body"),
    ({ way }) => way.from,
  );

  const steps = picture.steps.filter(shown).map((box): DiagramNode => {
    const { step } = box;
    const [only, other] = out.get(step.key) ?? [];
    const drag = editable && box.isTop && !other ? only?.way : undefined;
    const data = { step, mark: markOf(marks, step.key), isSelected: step.key === selected, drag };
    return { ...placed(`step:${step.key}`, box), type: "step", data };
  });
  const chips = picture.lines
    .filter(({ way, label, chip }) => (label || (editable && way.place)) && shown(chip))
    .map((line): DiagramNode => {
      const { way, label } = line;
      const from = byKey.get(way.from ?? "");
      const near = from ? `${way.exit === "body" ? "in" : "after"} ${stepTitle(from.step)}` : "at the start";
      const drag = editable && from?.isTop && way.exit !== "body" && label ? way : undefined;
      const data = { way, label, drag, where: label ? `${near}: ${label}` : near, state: stateOf(line) };
      return { ...placed(`chip:${way.from}:${way.exit}`, line.chip), type: "chip", data };
    });
  const caps = picture.caps
    .filter(shown)
    .map((cap): DiagramNode => ({ ...placed("cap", cap), type: "cap", data: { text: cap.text } }));
  return [...steps, ...chips, ...caps].sort((a, b) => a.position.y - b.position.y || a.position.x - b.position.x);
}
