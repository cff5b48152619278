// A keystroke's frame has the field and its verdict. In a run of keystrokes, the rest of the page catches up when the typing pauses.
import { memo, useEffect, useRef, useState, type ComponentProps, type ReactNode } from "react";

const pauseMs = 300;

type Handlers = Pick<ComponentProps<"fieldset">, "onChange" | "onBlur" | "onKeyDown">;

/** `isTyping` is true from the second keystroke of a run in one of the fields that `handlers` surround. */
export function useTyping(): { isTyping: boolean; handlers: Handlers } {
  const [isTyping, setIsTyping] = useState(false);
  const pause = useRef<ReturnType<typeof setTimeout>>(undefined);
  useEffect(() => () => clearTimeout(pause.current), []);

  function stop(): void {
    clearTimeout(pause.current);
    pause.current = undefined;
    setIsTyping(false);
  }

  const handlers: Handlers = {
    onChange({ nativeEvent }) {
      if (!/^(insertText|insertCompositionText|deleteContent)/.test((nativeEvent as InputEvent).inputType ?? "")) return stop();
      setIsTyping(pause.current !== undefined);
      clearTimeout(pause.current);
      pause.current = setTimeout(stop, pauseMs);
    },
    // Whatever the user does next must meet buttons that are up to date.
    onBlur: stop,
    onKeyDown: ({ key }) => key === "Enter" && stop(),
  };
  return { isTyping, handlers };
}

/** Keeps its children as they were while `isTyping`. */
export const AfterTyping = memo(
  function AfterTyping({ children }: { isTyping: boolean; children: ReactNode }): ReactNode {
    return children;
  },
  (_before, { isTyping }) => isTyping,
);
