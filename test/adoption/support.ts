import { expect } from "vitest";

/** Runs `action`, and checks that it wrote nothing but tags and its lease. */
export async function expectOnlyTags(w, action) {
  const before = w.sandbox.inventory();
  let result;
  const calls = await w.callsDuring(async () => {
    result = await action();
  });
  const others = calls.filter((it) => it.write && !/tag/i.test(it.operation)).map((it) => it.operation);
  expect(others).toEqual(["CreateLaunchTemplate", "DeleteLaunchTemplate"]);
  expect(w.sandbox.inventory()).toEqual(before);
  return result;
}

/** Each change with its fields, and each error. It is text, so that a failure shows all of it. */
export const differencesIn = ({ changes, findings }) =>
  [
    ...changes.map(
      (it) =>
        `${it.action} ${it.kind} ${it.name} ${JSON.stringify(it.action === "create" ? [] : it.fields)} ${it.reason ?? ""}`,
    ),
    ...findings.filter((it) => it.severity === "error" || it.id === "not-ours-differs").map((it) => it.message),
  ].join("\n");

export function expectEmpty(plan) {
  expect(differencesIn(plan), differencesIn(plan)).toBe("");
}
