import { useCallback, useState, type RefCallback } from "react";

/** The width of the element that gets the ref. The server cannot measure, so it renders for `assumed`. */
export function useWidth(assumed: number): [width: number, ref: RefCallback<HTMLElement>] {
  const [width, setWidth] = useState(assumed);
  const ref = useCallback((element: HTMLElement) => {
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [width, ref];
}
