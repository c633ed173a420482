// Replies that turn the held call down and go on to say what is wanted. These rules can only cancel, which costs a new
// card at worst. They read lower-case text with contractions spelled out.
import { ACT, IT, oneOf } from "./reply-phrases.ts";

const LEAD_IN = `(?:${oneOf("actually, sorry, i am sorry, oh, uh+, um+, wait, hold on, please, just")}[,.!]? +)*`;
const ASKING = `(?:${oneOf("can, could, would")} ${oneOf("you, we")} (?:please )?|let us )?`;
/** Without a comma, "no" may belong to the next word, as in "no rush". */
const NEW_CLAUSE = oneOf("i, it, that, the, make, use, actually, please, let us, you should");

const CORRECTIONS = [
  `^${LEAD_IN}${oneOf("no, nope, nah")}(?:[,.!] +| (?=${NEW_CLAUSE} ))\\w`,
  `^${LEAD_IN}(?:that|this|it) is ${oneOf("not right, not correct, wrong, incorrect")}[,.!] `,
  `^${LEAD_IN}${ASKING}${oneOf("change, switch")} ${oneOf("it, that, this, the, to")} `,
  `^${LEAD_IN}${ASKING}make ${oneOf("it, that")} ${oneOf("for, on, at, \\d+, one, two, three, four, five, next")}\\b`,
  `^${LEAD_IN}${oneOf("i (?:have )?changed my mind, change of plans?, on second thoughts?, scratch that")}[,.!]? \\w`,
  String.raw`\binstead(?:,? please)?[.!?]*$`,
];
const CORRECTION = new RegExp(CORRECTIONS.join("|"));

/** "No, I want you to go ahead" and "no, that's perfect" wave a doubt away, and are for the judge. */
export const LEANS_TO_YES = new RegExp(
  String.raw`\b${oneOf(`
    ${ACT}, go on, carry on, yes, yeah, yep, ok, okay, alright, all right, sure, fine, good, great, perfect, excellent,
    problems?, worries, worry, objections?, issues?, doubts?, concerns?, questions?, changes, mind(?<!my mind), care, rush, hurry,
    at all, anyway, approved?, confirm(?:ed)?, agreed?, happen, happy, kidding, joking, really, seriously, works,
    (?:is|are|was|were|looks|sounds|seems) (?:all |exactly )?(?:right|correct|safe), that is (?:all|it), nothing,
    as (?:is|it is|planned), (?:want|need|like|love|meant|said) ${IT}(?! (?:for|on|at|in|with|to)\\b),
    (?:delete|remove|send|run|push|book) ${oneOf(`${IT}, them`)}(?=[,.!]|$| all| now| please)`)}\b`,
);

/** "No, which folder?" wants an answer before it decides. */
const ASKS_FOR_FACTS = /\b(?:what|which|why|who|how|where|when)\b.*\?/;

export function isCorrection(reply: string): boolean {
  return !reply.includes("\n") && CORRECTION.test(reply) && !LEANS_TO_YES.test(reply) && !ASKS_FOR_FACTS.test(reply);
}
