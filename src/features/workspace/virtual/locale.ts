/** just-bash sorts by the machine's locale, and lists files by its clock. This changes both, for the calling thread alone. */
export function localize(timeZone: string): void {
  // Real programs sort by code, as they are given no locale.
  String.prototype.localeCompare = function (this: string, other: string): number {
    return Number(this > other) - Number(this < other);
  };
  const wall = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "medium" });
  for (const unit of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes"] as const) {
    Date.prototype[`get${unit}`] = function (this: Date): number {
      return Number.isNaN(this.getTime()) ? Number.NaN : new Date(`${wall.format(this)}Z`)[`getUTC${unit}`]();
    };
  }
}
