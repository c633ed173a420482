import { Shared } from "./state.ts";

export const address = new Shared(new URL(location.href));

export function go(to: string, how: "pushState" | "replaceState" = "pushState"): void {
  history[how](null, "", to);
  address.set(new URL(location.href));
}

export function pathTo(...parts: (string | number)[]): string {
  return `/${parts.map(encodeURIComponent).join("/")}`;
}

export function followLinks(): void {
  addEventListener("popstate", () => address.set(new URL(location.href)));
  addEventListener("click", (event) => {
    const link = (event.target as Element).closest("a");
    const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
    if (!link || !isPlain || link.origin !== location.origin || link.target || link.hash) return;
    if (link.pathname.startsWith("/api/")) return;
    event.preventDefault();
    go(link.href);
  });
}
