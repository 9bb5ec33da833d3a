import { createInterface } from "node:readline/promises";
import { KeelsonError } from "../core/error.ts";
import type { Invocation } from "./invocation.ts";

/** Asks on the terminal. With no terminal it refuses, rather than hang. */
export async function confirm({ err, flags }: Invocation, question: string): Promise<boolean> {
  if (!process.stdin.isTTY || flags.file?.includes("-")) {
    throw new KeelsonError("not-approved", "There is no terminal to ask on, so nothing was changed.", {
      fix: "Add --yes to go ahead without a question.",
    });
  }
  const reader = createInterface({ input: process.stdin, output: err.stream });
  // Ctrl-C and Ctrl-D close the reader, and mean no.
  const closed = new Promise<undefined>((answer) => reader.once("close", () => answer(undefined)));
  const asked = reader.question(`${err.paint(question, "bold")} Type yes to go ahead: `).catch(() => undefined);
  const answer = await Promise.race([asked, closed]);
  reader.close();
  if (answer === undefined) err.print("");
  return /^y(es)?$/i.test(answer?.trim() ?? "");
}

/** One question for several runs, put once each has either asked or dropped out. */
export function sharedQuestion(runs: number, ask: () => Promise<boolean>) {
  const present = new Set<unknown>();
  let release = () => {};
  let answer: Promise<boolean> | undefined;
  const allPresent = new Promise<void>((resolve) => {
    release = resolve;
  });
  const arrive = (run: unknown) => {
    if (present.add(run).size === runs) release();
  };
  return {
    dropOut: arrive,
    ask(run: unknown): Promise<boolean> {
      arrive(run);
      answer ??= allPresent.then(ask);
      return answer;
    },
  };
}
