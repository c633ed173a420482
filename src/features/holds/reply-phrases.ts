/**
 * The phrases that a plain reply may be made of, as patterns over lower-case words with contractions spelled out.
 * None names an action ("delete it"), since that might not be the action that is held.
 *
 * - `yes` and `no` settle a reply by themselves.
 * - `mild` goes well with a yes but is not one: "that's okay" also declines an offer, and "nice" may be a sneer.
 * - `hesitant` goes well with a no, and casts doubt on a yes.
 * - `polite` goes with either answer.
 */
export type Meaning = "yes" | "no" | "mild" | "hesitant" | "polite";

/** Any one of the comma-separated alternatives. */
export function oneOf(alternatives: string): string {
  return `(?:${alternatives.trim().split(/,\s+/).join("|")})`;
}

export const IT = oneOf("it, that, this, that all, all that, all of that, it all, all of it");
const SUBJECT = oneOf(`
  ${IT}, all, all of this, everything, everything you said, that one, the plan, (?:the|those|these|all the) details`);
const DEGREE = `(?:${oneOf(`
  all, very, really, just, quite, pretty, exactly, absolutely, totally, perfectly, completely, definitely,
  certainly, indeed, actually`)} ){0,2}`;
const THE_TASK = `${oneOf("the, that, this")} (?:last )?${oneOf("task, command, action, request")}`;
const FOR_ME = `(?: ${oneOf("to, for, with, by")} ${oneOf("me, us")})?`;

const CORRECT = oneOf(
  "correct, right, accurate, true, valid, the truth, on point, confirmed, approved, in order, spot on",
);
const WELCOME = oneOf("good, great, perfect, excellent, ideal, wonderful, fantastic, awesome, amazing, terrific");
const TOLERABLE = oneOf("fine, ok, okay, alright, all right, cool, nice, super, lovely, acceptable, suitable");
const QUALITY = `${DEGREE}${oneOf(`${CORRECT}, ${WELCOME}, ${TOLERABLE}`)}`;
const WELL = `(?: ${DEGREE}${oneOf("well, fine, great, perfectly, perfect, nicely, good")})?`;

const IS = oneOf("is, are");
const WILL = oneOf("will, would, should");
const SEEMS = oneOf("sounds?, looks?, seems?");
const WANT = oneOf("want, wanted, need, needed, would like, said, meant, asked for, (?:am|was) looking for");
export const ACT = oneOf(
  `do ${IT}, do so, go ahead(?: with ${IT})?, proceed(?: with ${IT})?, continue, run it, go for it, try (?:it|that)`,
);

const YES = [
  // Assent.
  oneOf("yes, oh yes, yeah, yea, yep, yeap, yup, aye, sure, sure thing, for sure"),
  `${oneOf("ok, okay, alright, all right, okey dokey, very well")}(?: then)?`,
  oneOf("absolutely, definitely, certainly, of course, by all means, affirmative, agreed, lgtm"),
  oneOf("approve, approved, confirm, confirmed, permission (?:granted|given|allowed), correct, exactly"),
  oneOf("perfect, great, excellent, awesome, fantastic, super, amazing, wonderful, terrific, fine, very good"),
  `${oneOf("that, it, (?:the|my) (?:answer|response)(?: to that)?")} is (?:a |a definite )?${oneOf("yes, affirmative")}`,
  `${oneOf("all, exactly, absolutely")} ${oneOf("correct, right")}`,
  `i (?:do |can )?${oneOf("approve, confirm, agree")}(?: (?:of |to |with )?${oneOf(`${IT}, all, everything`)})?`,
  // An order to go ahead.
  oneOf("please do, go on, carry on, make it so, make it happen, let us go, good to go, lock it in"),
  `(?:and )?(?:${oneOf("please, you can, you may, you should, let us")} )?${ACT}(?: now| then)?`,
  `${SUBJECT} is confirmed to ${ACT}`,
  // The proposal is right.
  `${SUBJECT} ${IS} ${DEGREE}${CORRECT}${FOR_ME}`,
  `you (?:have |have got |got )${oneOf("it, that, it all, everything")} ${DEGREE}${oneOf("right, correct")}`,
  `that is ${oneOf("exactly, definitely")} it`,
  `${SUBJECT} is ${DEGREE}what i ${WANT}(?: now)?`,
  // The proposal is welcome.
  `(?:that is (?:a )?)?${oneOf("good, great")} ${oneOf("idea, plan")}`,
  `i would ${oneOf("like, love")} that`,
  `${oneOf("that, this, everything, all (?:of )?that")} is ${DEGREE}${oneOf(`${WELCOME}, fine`)}${FOR_ME}`,
  `it is ${DEGREE}${oneOf("great, perfect")}${FOR_ME}`,
  `(?:${SUBJECT} )?${SEEMS} like ${IT} ${oneOf(`works, ${WILL} work, is ${QUALITY}`)}`,
  `(?:${SUBJECT} )?${WILL} be ${QUALITY}${FOR_ME}`,
  `(?:(?:${SUBJECT} )?${IS} )?${QUALITY} ${oneOf("with, by, for")} me`,
  `(?:${SUBJECT} )?${SEEMS} ${oneOf(`${QUALITY}, about right, like a (?:good |great )?plan`)}${FOR_ME}`,
  `${SUBJECT} ${oneOf(`works, ${WILL} work`)}(?: out)?${WELL}${FOR_ME}`,
  `works${WELL} ${oneOf("for, to")} ${oneOf("me, us")}`,
  `(?:${SUBJECT} )?${oneOf(`suits, ${WILL} suit`)}(?: me)?${WELL}`,
  `i am ${DEGREE}${oneOf("fine, ok, okay, good, happy")} with ${IT}(?: too)?`,
];

const MILD = [
  `${DEGREE}${oneOf(`${WELCOME}, ${TOLERABLE}, correct, true, indeed`)}`,
  `${SUBJECT} ${IS} ${QUALITY}`,
  `is ${QUALITY}`,
  `${SUBJECT} is ${DEGREE}${oneOf("it, the one, the plan")}`,
  `i think ${SUBJECT} ${oneOf(`${IS} ${QUALITY}, ${WILL} be ${QUALITY}, works, ${WILL} work`)}`,
  `you are ${DEGREE}${CORRECT}`,
  `you (?:have )?got ${IT}(?: right)?`,
  `i ${oneOf(`do, am, am sure, like ${IT}`)}`,
  oneOf("sweet, you bet, you nailed it, right away, get it done, set it up"),
];

const NO = [
  oneOf("no, nope, nah, no way, no good, negative, never, deny, denied, reject, rejected, decline, declined"),
  oneOf("never mind, nevermind, forget it, not now, not yet, not right now, i (?:have )?changed my mind, that is a no"),
  `${oneOf("absolutely, definitely, certainly, of course, better, i would rather, i would prefer, let us")} not`,
  `${oneOf("cancel, abort, stop")}(?: ${oneOf(`${IT}, ${THE_TASK}, what you are doing`)})?(?: now)?`,
  `(?:please )?do not(?: ${ACT})?`,
  `i do not ${oneOf("approve, agree, want that, want it, think so")}`,
  `(?:${SUBJECT} is )?not the ${oneOf("right, correct")} ${oneOf("one, thing, answer, command")}`,
  `${SUBJECT} ${oneOf("does, will, would")} not work${FOR_ME}`,
  `(?:${SUBJECT} ${IS} )?${DEGREE}${oneOf(`wrong, incorrect, false, not ${CORRECT}, not ok, not okay, not it`)}`,
  `you are ${DEGREE}${oneOf("wrong, not right, not correct")}`,
  `${SUBJECT} is not what i ${WANT}`,
  oneOf("leave it, leave it alone, skip it, skip that, scratch that, hold off, change of plans?"),
];

const HESITANT = [oneOf("actually, sorry, i am sorry, wait, hold on, oh, uh+, um+, hm+, on second thoughts?")];

const POLITE = [
  oneOf("please, pls, plz, cheers, thx, ty, sir, many thanks, and thanks, and thank you"),
  `${oneOf("thanks, thank you")}(?: ${oneOf("a lot, a bunch, so much, very much")})?(?: for (?:your|the) (?:kind )?help)?`,
];

/** Phrases that mean something else side by side than they do apart. */
const MISLEADING = [
  // Sarcasm and impatience.
  String.raw`\b${oneOf("yeah, yea")}\W+${oneOf("yeah, yea, sure, ok, okay")}\W*$`,
  String.raw`\b(sure|fine|great|perfect)\W+(just )?\1\b`,
  String.raw`^${WELCOME}\W+thanks a lot|\bjust ${WELCOME}\W*$`,
  // A question without its mark, or a request for confirmation.
  String.raw`(^|[,.!\n])\s*(is|are) ${SUBJECT}\b`,
  `^sure (you|${SUBJECT} ${IS} ${CORRECT})`,
  String.raw`^please ${oneOf("confirm, approve, agree, correct")}\b|\b${oneOf("confirm, correct")}\W+please\b`,
  String.raw`\bplease correct\b|\bcorrect ${SUBJECT}\W*(please\W*)?$|^confirm ${SUBJECT}\b`,
  // A way to decline an offer.
  String.raw`^${SUBJECT} is (quite )?all right\b|^(${SUBJECT} is )?(fine|super)\W+(thanks|thank you)`,
  // A double negative.
  String.raw`\b${oneOf("not, never")} ${oneOf("stop, cancel, abort, deny, reject, decline, forget")}`,
];

export const PHRASES: readonly (readonly [Meaning, RegExp])[] = [
  ["yes", whole(YES)],
  ["no", whole(NO)],
  ["mild", whole(MILD)],
  ["hesitant", whole(HESITANT)],
  ["polite", whole(POLITE)],
];

export const MISLEADING_PHRASES = new RegExp(MISLEADING.join("|"));

function whole(patterns: string[]): RegExp {
  return new RegExp(`^(?:${patterns.join("|")})$`);
}
