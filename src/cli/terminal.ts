const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 } as const;
export type Style = keyof typeof CODES;

/** Gives text a style. Whatever the text holds, it cannot move the cursor, recolour or reorder the screen. */
export type Paint = (text: string, style?: Style) => string;

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it must find
const CONTROLS = /[\u0000-\u0008\u000a-\u001f\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

export const inert = (text: string): string =>
  text.replace(CONTROLS, (it) => (it === "\n" ? "\\n" : `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`));

export const painter =
  (colour: boolean): Paint =>
  (text, style) =>
    colour && style ? `\u001b[${CODES[style]}m${inert(text)}\u001b[0m` : inert(text);

/** Inert lines that are shorter than `width`, broken between words where they can be. */
export function wrapped(text: string, width: number, indent: string): string[] {
  const room = Math.max(width - 1, indent.length + 1);
  const lines: string[] = [];
  let rest = inert(text);
  while (rest.length > room) {
    const space = rest.lastIndexOf(" ", room);
    const end = space > indent.length ? space : room;
    lines.push(rest.slice(0, end));
    rest = indent + rest.slice(end).trimStart();
  }
  return [...lines, rest];
}

export interface Screen {
  readonly paint: Paint;
  /** It is a terminal that can be redrawn. */
  readonly live: boolean;
  readonly stream: NodeJS.WriteStream;
  print(...lines: readonly (string | readonly string[])[]): void;
}

export function screenOf(stream: NodeJS.WriteStream, env = process.env): Screen {
  const terminal = Boolean(stream.isTTY) && env.TERM !== "dumb";
  const forced = env.FORCE_COLOR ? env.FORCE_COLOR !== "0" : undefined;
  return {
    paint: painter(!env.NO_COLOR && (forced ?? terminal)),
    live: terminal && !env.CI,
    stream,
    print(...lines) {
      const all = lines.flat();
      if (all.length) stream.write(`${all.join("\n")}\n`);
    },
  };
}

export const canAsk = ({ flags }: { flags: { file?: readonly string[] } }): boolean =>
  Boolean(process.stdin.isTTY) && !flags.file?.includes("-");

export function duration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole}s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes}m ${whole % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}
