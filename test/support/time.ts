import type { Cancel, Timers } from "../../src/lib/timers.ts";

interface Pending {
  due: number;
  fire: () => void;
  real?: NodeJS.Timeout;
}

/** A clock and timers that run at the real pace, and that a test can also move ahead. */
export class MovableTime implements Timers {
  readonly #pending = new Set<Pending>();
  #shift: number;

  constructor(startsAt = Date.now()) {
    this.#shift = startsAt - Date.now();
  }

  readonly now = (): number => Date.now() + this.#shift;

  after(ms: number, fire: () => void): Cancel {
    const timer = { due: this.now() + ms, fire };
    this.#pending.add(timer);
    this.#arm(timer);
    return () => this.#cancel(timer);
  }

  every(ms: number, fire: () => void): Cancel {
    const again = () => {
      cancel = this.after(ms, again);
      fire();
    };
    let cancel = this.after(ms, again);
    return () => cancel();
  }

  /** Jumps, as a machine does that wakes from sleep: the timers that are due fire in order, and each only once. */
  advance(ms: number): void {
    this.#shift += ms;
    for (const timer of [...this.#pending].sort((a, b) => a.due - b.due)) {
      if (!this.#pending.has(timer)) continue;
      if (timer.due <= this.now()) this.#fire(timer);
      else this.#arm(timer);
    }
  }

  advanceTo(moment: string): void {
    this.advance(Date.parse(moment) - this.now());
  }

  /** Runs 25 times as fast until `waiting` settles, to pass waits that have not begun yet. */
  async hurry<T>(waiting: Promise<T>): Promise<T> {
    const stepper = setInterval(() => this.advance(240), 10);
    try {
      return await waiting;
    } finally {
      clearInterval(stepper);
    }
  }

  cancelAll(): void {
    for (const timer of this.#pending) this.#cancel(timer);
  }

  #arm(timer: Pending): void {
    clearTimeout(timer.real);
    timer.real = setTimeout(() => this.#fire(timer), Math.max(0, timer.due - this.now()));
  }

  #fire(timer: Pending): void {
    this.#cancel(timer);
    timer.fire();
  }

  #cancel(timer: Pending): void {
    this.#pending.delete(timer);
    clearTimeout(timer.real);
  }
}

/** A time zone in which the day, and with it the budget, cannot change while a test runs. */
export function zoneAtMidday(): string {
  const hoursBehind = new Date().getUTCHours() - 12;
  return `Etc/GMT${hoursBehind < 0 ? "" : "+"}${hoursBehind}`;
}
