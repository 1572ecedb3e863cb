import { armList, bodiesOf, isContainer, isGraph, isTrigger, sourceOf, topSteps } from "../document/structure";
import type { Document, Step } from "../document/types";
import { drawGraph } from "./graphLayout";
import { wayLabel } from "./labels";
import { type Block, type Box, CAP, CARD, CHIP_HEIGHT, type Drawing, GUTTER, type Point, route, TURN } from "./shapes";
import { type Way, type Ways, waysOf } from "./ways";

const PADDING = 16;
const MARGIN = 32;
const JOIN = 32;

/** Where everything goes. Runs begin at x = 0, and `left` and `top` are the corner of the whole picture. */
export function layOut(document: Document, editable: boolean) {
  const drawing = new Layout(waysOf(document), editable).draw(document);
  const boxes = [...drawing.steps, ...drawing.caps, ...drawing.lines.map((line) => line.chip)];
  const xs = [
    ...boxes.flatMap((box) => [box.x - box.width / 2, box.x + box.width / 2]),
    ...drawing.lines.flatMap((line) => line.points.map((point) => point.x)),
  ];
  const left = xs.reduce((least, x) => Math.min(least, x), 0) - MARGIN;
  const right = xs.reduce((most, x) => Math.max(most, x), 0) + MARGIN;
  const bottom = boxes.reduce((most, box) => Math.max(most, box.y + box.height), 0) + MARGIN;
  return { ...drawing, left, top: -MARGIN, width: right - left, height: bottom + MARGIN };
}

export type Picture = ReturnType<typeof layOut>;

/** Nested lists need no search for a layout: a list is a column, and a step's arms are columns side by side. */
export class Layout {
  readonly drawing: Drawing = { steps: [], caps: [], lines: [] };
  readonly ways: Ways;
  readonly editable: boolean;
  private readonly end: Point = { x: 0, y: 0 };
  // The steps and ends that have a button above them, for adding a step where arms have rejoined.
  private readonly joins = new Set<string | Point>();
  private readonly boxes = new Map<string, Box>();
  // A line is routed last, when the step that it leads to has its place.
  private readonly pending: { way: Way; label: string; from: Point; chip: Box; end: Point }[] = [];

  constructor(ways: Ways, editable: boolean) {
    this.ways = ways;
    this.editable = editable;
  }

  draw(document: Document): Drawing {
    if (isGraph(document)) drawGraph(this, topSteps(document));
    else this.drawList(topSteps(document));
    const ends = new Set<Point>();
    for (const { way, label, from, chip, end } of this.pending) {
      const to = way.to === null ? end : (this.boxes.get(way.to) ?? end);
      const points = route(from, chip, this.joins.has(way.to ?? end) ? { x: to.x, y: to.y - JOIN } : to);
      this.drawing.lines.push({ way, label, chip, points: points.with(-1, { x: to.x, y: to.y }), blunt: to === end });
      ends.add(to);
    }
    if (ends.has(this.end)) this.drawing.caps.push({ ...this.end, ...CAP, text: "End" });
    return this.drawing;
  }

  private drawList(top: Step[]) {
    const triggers = top.filter(isTrigger);
    const height = triggers.length ? CARD.height : CAP.height;
    const several = triggers.length > 1;
    const gap = this.gap + (several ? 2 * TURN : 0);
    // Triggers share one way to the first step, and so one button for adding a step.
    const chip = { x: 0, y: height + gap - (this.gap + CHIP_HEIGHT) / 2, width: CHIP_HEIGHT, height: CHIP_HEIGHT };
    const lead = (way: Way, x: number) =>
      this.pending.push({ way, label: "", from: { x, y: height }, chip, end: this.end });
    for (const [index, trigger] of triggers.entries()) {
      const x = (index - (triggers.length - 1) / 2) * (CARD.width + GUTTER);
      this.card(trigger, true).draw({ x, y: 0 });
      for (const way of this.ways.out.get(trigger) ?? []) lead(index ? { ...way, place: undefined } : way, x);
    }
    if (this.ways.start) {
      this.drawing.caps.push({ x: 0, y: 0, ...CAP, text: "Start" });
      lead(this.ways.start, 0);
    }
    const column = this.column(
      top.filter((step) => !isTrigger(step)),
      this.end,
      true,
    );
    column.draw({ x: 0, y: height + gap });
    this.end.y = height + gap + column.height;
  }

  /** Between one step and the next. */
  get gap() {
    return this.editable ? 48 : 32;
  }

  chipWidth(label: string): number {
    return label ? Math.min(CARD.width, 28 + label.length * 6.6 + (this.editable ? 28 : 0)) : CHIP_HEIGHT;
  }

  /** A step's card, or a container with all that is in it. */
  card(step: Step, isTop: boolean): Block {
    const inside = isContainer(step) ? this.inside(step) : undefined;
    const width = inside ? Math.max(inside.width, CARD.width) + 2 * PADDING : CARD.width;
    const height = CARD.height + (inside?.height ?? 0);
    const draw = (at: Point) => {
      const box = { ...at, width, height, step, isTop };
      this.drawing.steps.push(box);
      this.boxes.set(step.key, box);
      inside?.draw({ x: at.x, y: at.y + CARD.height });
    };
    return { width, height, draw };
  }

  private inside(container: Step): Block {
    const source = sourceOf(container);
    const sourceHeight = source ? PADDING + CARD.height : 0;
    const end = { x: 0, y: 0 };
    const into = this.ways.into.get(container) ?? [];
    const bodies = bodiesOf(container).map(({ steps }) => steps);
    const fork = this.fork(container, into, (_, index) => bodies[index] ?? [], end, false);
    const height = sourceHeight + fork.height;
    const draw = ({ x, y }: Point) => {
      if (source) this.card(source, false).draw({ x, y: y + PADDING });
      Object.assign(end, { x, y: y + height });
      fork.draw({ x, y: y + sourceHeight });
    };
    return { width: fork.width, height, draw };
  }

  /** Steps one under another, with the room after the last. `end` is where a way to no step leads. */
  private column(steps: Step[], end: Point, isTop: boolean): Block {
    const blocks = steps.flatMap((step) => [
      this.card(step, isTop),
      this.fork(step, this.ways.out.get(step) ?? [], ({ arm }) => (arm ? armList(step, arm).steps : []), end, isTop),
      ...this.join(step, end),
    ]);
    const draw = ({ x, y }: Point) => {
      for (const block of blocks) {
        block.draw({ x, y });
        y += block.height;
      }
    };
    return { width: Math.max(0, ...blocks.map((block) => block.width)), height: sum(blocks, "height"), draw };
  }

  private join(step: Step, end: Point): Block[] {
    const way = this.ways.joined.get(step);
    if (!way || !this.editable) return [];
    this.joins.add(way.to ?? end);
    const draw = ({ x, y }: Point) => {
      const chip = { x, y: y - 4, width: CHIP_HEIGHT, height: CHIP_HEIGHT };
      this.drawing.lines.push({ way, label: "", chip, points: [], blunt: true });
    };
    return [{ width: 0, height: JOIN, draw }];
  }

  /** The ways out of one point, each with its label and the steps along it. */
  private fork(step: Step, ways: Way[], along: (way: Way, index: number) => Step[], end: Point, isTop: boolean): Block {
    const forks = ways.length > 1;
    const arms = ways.map((way, index) => {
      const label = wayLabel(way, step);
      const column = this.column(along(way, index), end, isTop);
      const hasChip = label || this.editable;
      const above = forks ? TURN + (hasChip ? 12 : 0) : (this.gap - CHIP_HEIGHT) / 2;
      const lead = forks ? above + (hasChip ? CHIP_HEIGHT : 0) + 18 : this.gap;
      const width = Math.max(column.width, this.chipWidth(label), forks ? 96 : 0) + GUTTER;
      return {
        way,
        label,
        column,
        above,
        lead,
        width,
        height: lead + column.height + (way.note === "stops" ? CAP.height : 0),
      };
    });
    const width = sum(arms, "width");
    const draw = (from: Point) => {
      // Two arms hang evenly from their step, however their widths differ.
      let x = from.x - width / 2 + skew;
      for (const { way, label, column, above, lead, width } of arms) {
        const below = { x: x + width / 2, y: from.y + lead };
        const chip = { x: below.x, y: from.y + above, width: this.chipWidth(label), height: CHIP_HEIGHT };
        if (way.note === "stops") this.drawing.caps.push({ ...below, ...CAP, text: "Stop" });
        this.pending.push({ way, label, from, chip, end: way.note === "stops" ? below : end });
        column.draw(below);
        x += width;
      }
    };
    const skew = arms.length === 2 ? ((arms[1]?.width ?? 0) - (arms[0]?.width ?? 0)) / 4 : 0;
    const height = Math.max(this.gap, ...arms.map((arm) => arm.height)) + (forks ? TURN : 0);
    return { width: width + 2 * Math.abs(skew) - GUTTER, height, draw };
  }
}

const sum = <Name extends string>(items: Record<Name, number>[], name: Name) =>
  items.reduce((total, item) => total + item[name], 0);
