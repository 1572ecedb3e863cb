import { Canvas, type DiagramProps } from "./Canvas";

export type { Mark, Marks } from "./marks";
export type { DiagramProps };

/** It is as tall as the automation, up to the CSS variable `--diagram-height`, past which it scrolls. */
export const Diagram = (props: DiagramProps) => <Canvas {...props} />;
