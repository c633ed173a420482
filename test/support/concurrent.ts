import { test as sequential } from "vitest";

/**
 * For a file whose tests mostly wait, and share nothing. Vitest's own `onTestFinished`, `expect.poll` and `expect.soft`
 * cannot tell such tests apart, so take those from the test's context.
 */
export const test = sequential.concurrent;
