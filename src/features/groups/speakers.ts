import type { Group } from "../../core/team/member.ts";

interface Named {
  name: string;
  displayName: string;
}

interface Selection {
  speakers: string[];
  pickedBy: string;
}

type Seats = Pick<Group, "members" | "host">;
type Scores = Record<string, number> | undefined;

const RELEVANT = 0.5;

/** The members written as @name or @Display Name, in order. Code and e-mail addresses name nobody. */
export function namedIn(text: string, members: Named[]): string[] {
  const prose = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, " ").toLowerCase();
  // Longest first, so that "@Editor Two" is not taken for "@Editor".
  const spellings = members
    .flatMap(({ name, displayName }) => [name, displayName.toLowerCase()].map((spelling) => ({ name, spelling })))
    .sort((a, b) => b.spelling.length - a.spelling.length);
  const named = [...prose.matchAll(/(?<![a-z0-9/])@/g)].flatMap(({ index }) => {
    const start = index + 1;
    const found = spellings.find(({ spelling }) => {
      const end = start + spelling.length;
      return prose.startsWith(spelling, start) && !/^[_-]?[\p{Script=Latin}\d]/u.test(prose.slice(end, end + 2));
    });
    return found?.name ?? [];
  });
  return [...new Set(named)];
}

/** Who answers, in order. The most relevant speaks last, having heard the others. */
export function pickSpeakers(group: Seats, named: string[], scores: Scores): Selection {
  if (named.length > 0) return { speakers: named, pickedBy: "named or replied to" };
  const scoreOf = (member: string): number => scores?.[member] ?? 0;
  const relevant = group.members
    .filter((member) => scoreOf(member) >= RELEVANT)
    .sort((a, b) => scoreOf(a) - scoreOf(b));
  if (relevant.length > 0) return { speakers: relevant, pickedBy: `scored ${RELEVANT} or more by the judge` };
  return {
    speakers: [group.host],
    pickedBy: `as the host, since ${scores ? "nobody fitted" : "the judge gave no scores"}`,
  };
}

/** Who speaks on a teammate's request before the host concludes. If no other member is picked, all do. */
export function pickAdvisers(group: Seats, named: string[], scores: Scores): Selection {
  const usual = pickSpeakers(group, named, scores);
  const picked = usual.speakers.filter((name) => name !== group.host);
  if (picked.length > 0) return { ...usual, speakers: picked };
  const all = group.members.filter((name) => name !== group.host);
  return named.length > 0 || all.length === 0 ? usual : { speakers: all, pickedBy: "as the group was asked" };
}
