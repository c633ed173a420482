import type { Input } from "../../core/inbox/input.ts";
import type { Button } from "../../core/outbox/outbox.ts";

/** What a person meant as they asked: a turn, or the inbox row that was still waiting for one. */
export interface Aim {
  turn?: number;
  row?: number;
}

/** Without a further key, it is a plain undo. */
export interface UndoRequest extends Aim {
  retry?: NonNullable<Input["once"]>;
  /** It is aimed at an undo, and reverses that. */
  redo?: true;
  /** It is aimed at an undo, and takes back the files that this spared for an uncertain author. */
  rest?: true;
}

declare module "../../core/inbox/input.ts" {
  interface InputKinds {
    undo: true;
  }
  interface Input {
    undo?: UndoRequest;
  }
}

declare module "../../core/records/turn.ts" {
  interface Trace {
    /** What an undo has to say. It is stored with the undoing, so that a resumed one takes back nothing more. */
    undoNotice?: string;
    undoButtons?: Button[];
    /** The turns that this one has undone, newest first, and those that it has put back. */
    undid?: number[];
    redid?: number[];
    /** Set from when an undo of this turn begins, and so before `undone`, until it is reversed. */
    undoing?: {
      by: number;
      /** What it ends, and no redo brings back. */
      ends: string[];
      changedFiles?: boolean;
    };
    /** How often it has been put back. */
    redos?: number;
  }
}

const LABELS = { undo: "Undo", redo: "Redo", "undo-rest": "Take those back too" };

export function buttonFor(action: keyof typeof LABELS, turn: number, label = LABELS[action]): Button {
  return { id: `${action}:${turn}`, label };
}

export function isPlainUndo({ retry, redo, rest }: UndoRequest): boolean {
  return !retry && !redo && !rest;
}
