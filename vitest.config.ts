import { defineConfig } from "vitest/config";

const shared = { setupFiles: ["test/support/loopback.ts"], isolate: false };

const project = (name: string, include: string, more: object) => ({
  test: { ...shared, name, include: [include], ...more },
});

export default defineConfig({
  test: {
    projects: [
      project("unit", "test/**/*.test.ts", { exclude: ["test/{independent,simulation}/**"], testTimeout: 60_000 }),
      project("simulation", "test/simulation/*.test.ts", { testTimeout: 600_000 }),
      project("independent", "test/independent/**/*.test.ts", { testTimeout: 600_000, hookTimeout: 180_000 }),
    ],
  },
});
