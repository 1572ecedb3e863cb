import type { Step } from "../document/types";
import type { Way } from "./ways";

export const CARD = { width: 256, height: 64 };
export const CAP = { width: 56, height: 24 };
export const CHIP_HEIGHT = 24;
/** From a step to a line's sideways turn. */
export const TURN = 16;
export const GUTTER = 28;

export interface Point {
  x: number;
  y: number;
}

/** `x` is its middle and `y` its top. */
export interface Box extends Point {
  width: number;
  height: number;
}

export interface Line {
  way: Way;
  label: string;
  /** Where its label and its button for adding a step go. */
  chip: Box;
  points: Point[];
  /** It joins others, or a container's edge, so it has no arrowhead. */
  blunt?: boolean;
}

export interface Drawing {
  steps: (Box & { step: Step; isTop: boolean })[];
  caps: (Box & { text: string })[];
  lines: Line[];
}

/** Something whose size is known, and that can be drawn with its top middle at any point. */
export interface Block {
  width: number;
  height: number;
  draw: (at: Point) => void;
}

export const bottomOf = (box: Box): Point => ({ x: box.x, y: box.y + box.height });

/** Down from `from`, across to the chip's lane, down it and through `lanes`, and across to `to`. */
export function route(from: Point, chip: Point, to: Point, lanes: Point[] = []): Point[] {
  const points = [from];
  let { x } = from;
  for (const turn of [{ x: chip.x, y: from.y + TURN }, ...lanes, { x: to.x, y: to.y - TURN }]) {
    if (Math.abs(turn.x - x) < 1) continue;
    points.push({ x, y: turn.y }, turn);
    x = turn.x;
  }
  return [...points, { x, y: to.y }];
}

/** An SVG path through points that are joined at right angles, with its corners rounded. */
export function rounded(points: Point[]): string {
  const towards = (from: Point, to: Point) => {
    const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
    const part = Math.min(10, length / 2) / length;
    return `${from.x + (to.x - from.x) * part} ${from.y + (to.y - from.y) * part}`;
  };
  return points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      if (!before || !after) return `${before ? "L" : "M"}${point.x} ${point.y}`;
      return `L${towards(point, before)}Q${point.x} ${point.y} ${towards(point, after)}`;
    })
    .join("");
}
