import { existsSync, readFileSync } from "node:fs";
import { findProgram } from "../../../lib/programs.ts";

const INSTALLERS = {
  "apt-get": "apt-get install",
  dnf: "dnf install",
  pacman: "pacman -S",
  zypper: "zypper install",
  apk: "apk add",
};
const RESTRICTION = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

const APPARMOR =
  "On Ubuntu 24.04 and later, also let it past AppArmor: " +
  "echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap " +
  "&& sudo apparmor_parser -r /etc/apparmor.d/bwrap";
const CONTAINER = "A container must allow user namespaces: see Docker in docs/operations.md.";

/** How to get a sandbox on this machine. */
export function howToGetASandbox(): string {
  if (process.platform === "darwin") return "Check that /usr/bin/sandbox-exec runs.";
  if (process.platform !== "linux") return "Real programs need Linux, macOS or WSL 2.";
  if (findProgram("bwrap") && !isRestricted()) return `Allow unprivileged user namespaces. ${CONTAINER}`;
  const installer = Object.entries(INSTALLERS).find(([name]) => findProgram(name, "/usr/bin:/sbin"))?.[1];
  return `Install bubblewrap: sudo ${installer ?? INSTALLERS["apt-get"]} bubblewrap\n    ${APPARMOR}`;
}

function isRestricted(): boolean {
  return existsSync(RESTRICTION) && readFileSync(RESTRICTION, "utf8").trim() === "1";
}
