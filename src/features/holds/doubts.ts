// Replies that are plainly no go-ahead, though a weak judge may approve them. These rules can only leave a card open,
// which costs a button press at worst. They read lower-case text with contractions spelled out.
import { LEANS_TO_YES } from "./corrections.ts";
import { ACT, oneOf } from "./reply-phrases.ts";

const DENIED = oneOf(`
  ${ACT}, delete, remove, send, run, push, touch, approve, confirm, agree, sure, ok, okay, fine, good, right, correct,
  yet, now, really`);

/** These count even beside a word of assent. */
const OBJECTION = anyWord(`
  (?<!why )(?:not|never) ${DENIED}, (?<!n't |not |to )wait, hold (?:on|off), but, except, unless, only if, as long as,
  make sure, instead`);

const DOUBT = anyWord(`
  no, nope, nah, not(?! need), never, nevermind, cannot, \\w+n't, wrong, incorrect, false, cancel, abort, stop, quit,
  sorry, actually, rather, later, maybe, either, unsure, uncertain, unclear, dunno, idk, repeat, explain`);
const QUESTION = new RegExp(
  String.raw`[?？؟]\W*$|^${oneOf("what, which, who, how, where, when, why, is, are, does, can, could, will, would")}\b`,
);
const ASSENT = anyWord("exactly, absolutely, yea, yup, please do, lock it in, why not, suits?, what i want");

export function isDoubtful(reply: string): boolean {
  if (OBJECTION.test(reply)) return true;
  return (DOUBT.test(reply) || QUESTION.test(reply)) && !LEANS_TO_YES.test(reply) && !ASSENT.test(reply);
}

function anyWord(alternatives: string): RegExp {
  return new RegExp(String.raw`\b${oneOf(alternatives)}\b`);
}
