import { type PointerEvent, useLayoutEffect, useRef, useState } from "react";
import type { Picture } from "./layout";
import { CARD } from "./shapes";

const READABLE_ZOOM = 0.75;
const STRIDE = 600;

/** The diagram is scrolled by the browser, so the wheel, touch and the focus all work as they do on any page. */
export function useView(picture: Picture, selected?: string | null) {
  const scroller = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState({ width: 0, height: 0 });
  const [chosen, choose] = useState<number>();
  const [scrolled, setScrolled] = useState(0);
  const fitting = Math.min(1, room.width / picture.width);
  const zoom = chosen ?? Math.max(READABLE_ZOOM, fitting);
  const width = Math.max(room.width, Math.floor(picture.width * zoom));
  const x = (width - picture.width * zoom) / 2;

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const measure = () => setRoom({ width: element.clientWidth, height: element.clientHeight });
    // In the next frame, since the new width may change the height that is being observed.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);

  const spine = x - picture.left * zoom;
  useLayoutEffect(() => {
    scroller.current?.scrollTo({ left: spine - room.width / 2 });
  }, [spine, room.width]);

  const box = picture.steps.find(({ step }) => step.key === selected);
  const [middle, top] = box ? [spine + box.x * zoom, (box.y - picture.top) * zoom] : [];
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || middle === undefined || top === undefined) return;
    if (Math.abs(middle - element.scrollLeft - room.width / 2) > room.width / 2 - CARD.width / 3)
      element.scrollLeft = middle - room.width / 2;
    if (top < element.scrollTop || top + CARD.height > element.scrollTop + element.clientHeight)
      element.scrollTop = top - element.clientHeight / 2;
  }, [middle, top, room.width]);

  return {
    zoom,
    x,
    width,
    height: Math.ceil(picture.height * zoom),
    zoomBy: (factor: number) => choose(Math.min(1.5, Math.max(0.2, zoom * factor))),
    toggleFit: () =>
      choose(
        chosen === undefined
          ? Math.max(0.2, fitting < READABLE_ZOOM ? fitting : Math.min(fitting, (0.75 * innerHeight) / picture.height))
          : undefined,
      ),
    isZoomed: chosen !== undefined,
    /** Of a long diagram, only what is in sight or close to it is rendered. */
    isNear: (from: number, to: number) =>
      picture.steps.length <= 100 ||
      ((to - picture.top) * zoom > scrolled - 2 * STRIDE &&
        (from - picture.top) * zoom < scrolled + room.height + 2 * STRIDE),
    scrollerProps: {
      ref: scroller,
      onScroll: () => setScrolled(Math.round((scroller.current?.scrollTop ?? 0) / STRIDE) * STRIDE),
      onPointerDown: (event: PointerEvent<HTMLElement>) => {
        const isGround = event.target instanceof Element && event.target.matches(".react-flow__pane");
        if (isGround && event.pointerType === "mouse") event.currentTarget.setPointerCapture(event.pointerId);
      },
      onPointerMove: ({ currentTarget, pointerId, movementX, movementY }: PointerEvent<HTMLElement>) => {
        if (currentTarget.hasPointerCapture(pointerId)) currentTarget.scrollBy(-movementX, -movementY);
      },
    },
  };
}
