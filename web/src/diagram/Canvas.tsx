import { type OnConnectEnd, ReactFlow, ViewportPortal } from "@xyflow/react";
import "@xyflow/react/dist/base.css";
import { Maximize, Minimize, ZoomIn, ZoomOut } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useMemo } from "react";
import type { Document } from "../document";
import { Button } from "../ui/Button";
import "./diagram.css";
import { layOut } from "./layout";
import { litLines, type Marks } from "./marks";
import { Actions, type Editing, NODE_TYPES } from "./nodes";
import { type Line, rounded } from "./shapes";
import { toNodes } from "./toNodes";
import { useView } from "./useView";

export interface DiagramProps {
  document: Document;
  selected?: string | null;
  onSelect?: (key: string) => void;
  marks?: Marks;
}

// The layout places the nodes, the browser scrolls, and each node has real buttons of its own.
const STILL = {
  nodesDraggable: false,
  nodesFocusable: false,
  elementsSelectable: false,
  disableKeyboardA11y: true,
  panOnDrag: false,
  zoomOnScroll: false,
  zoomOnPinch: false,
  zoomOnDoubleClick: false,
  preventScrolling: false,
  autoPanOnConnect: false,
  autoPanOnNodeFocus: false,
  connectOnClick: false,
  deleteKeyCode: null,
  selectionKeyCode: null,
  multiSelectionKeyCode: null,
  panActivationKeyCode: null,
  zoomActivationKeyCode: null,
  minZoom: 0.2,
};

export function Canvas({
  document,
  selected,
  onSelect,
  marks = {},
  editing,
  tools,
}: DiagramProps & { editing?: Editing; tools?: ReactNode }) {
  const editable = !!editing;
  const picture = useMemo(() => layOut(document, editable), [document, editable]);
  const view = useView(picture, selected);
  const lit = litLines(picture, marks);
  const stateOf = (line: Line) => (lit.has(line) ? "lit" : lit.size || line.way.note === "never" ? "faint" : "plain");
  const nodes = toNodes(picture, { marks, selected, editable, stateOf, isNear: view.isNear });
  const lines = picture.lines.filter(({ points }) => view.isNear(points[0]?.y ?? 0, points.at(-1)?.y ?? 0));

  const drop: OnConnectEnd = (event, { fromNode }) => {
    const { clientX = 0, clientY = 0 } = ("changedTouches" in event ? event.changedTouches[0] : event) ?? {};
    const to = window.document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>("[data-step]")?.dataset.step;
    const from = nodes.find((node) => node.id === fromNode?.id);
    const way = from?.type === "cap" ? undefined : from?.data.drag;
    if (way && to && to !== way.from) editing?.lead(way, to);
  };

  return (
    <section className="diagram" aria-label="Diagram" onKeyDown={moveFocus}>
      <div className="diagram-tools">
        {tools}
        <span className="diagram-zoom">
          <Button kind="ghost" icon={ZoomOut} aria-label="Zoom out" onClick={() => view.zoomBy(0.8)} />
          <Button kind="ghost" icon={ZoomIn} aria-label="Zoom in" onClick={() => view.zoomBy(1.25)} />
          <Button
            kind="ghost"
            icon={view.isZoomed ? Minimize : Maximize}
            aria-label={view.isZoomed ? "Normal size" : "Fit to view"}
            onClick={view.toggleFit}
          />
        </span>
      </div>
      <div className="diagram-scroller" {...view.scrollerProps}>
        <div style={{ width: view.width, height: view.height }}>
          <Actions value={{ select: onSelect, editing }}>
            <ReactFlow
              {...STILL}
              nodes={nodes}
              nodeTypes={NODE_TYPES}
              viewport={{ x: view.x, y: 0, zoom: view.zoom }}
              onConnectEnd={drop}
            >
              <ViewportPortal>
                <svg className="diagram-lines" aria-hidden="true">
                  <g transform={`translate(${-picture.left} ${-picture.top})`}>
                    {["faint", "plain", "lit"].map((state) => (
                      <Lines key={state} state={state} lines={lines.filter((line) => stateOf(line) === state)} />
                    ))}
                  </g>
                </svg>
              </ViewportPortal>
            </ReactFlow>
          </Actions>
        </div>
      </div>
    </section>
  );
}

/** One path for all the lines of one look, so that lines which share a stretch are no darker there. */
function Lines({ lines, state }: { lines: Line[]; state: string }) {
  const d = lines.map(({ points, blunt }) => rounded(points) + (blunt ? "" : "m-4 -6l4 5l4 -5")).join("");
  return <path data-state={state} d={d} />;
}

function moveFocus(event: KeyboardEvent<HTMLElement>) {
  const by = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  const cards = [...event.currentTarget.querySelectorAll<HTMLElement>(".diagram-card")];
  const at = cards.indexOf(event.target as HTMLElement);
  if (!by || at < 0) return;
  event.preventDefault();
  cards[at + by]?.focus();
}
