import { defineConfig } from "vitest/config";

const shared = { setupFiles: ["test/support/loopback.ts"], isolate: false };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/independent/**"],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          ...shared,
          name: "independent",
          include: ["test/independent/**/*.test.ts"],
          testTimeout: 600_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
