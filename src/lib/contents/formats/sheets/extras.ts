import { utils } from "@e965/xlsx";

/** What SheetJS does not tell of a sheet. Rows and columns count from 0, and cells go by names such as "B2". */
export class Extras {
  isHidden = false;
  readonly hiddenRows = new Set<number>();
  readonly hiddenColumns = new Set<number>();
  readonly struck = new Set<string>();
  /** Of cells in which some of the text is raised, lowered or struck. */
  readonly texts = new Map<string, string>();
  /** The marks of text boxes, charts and pictures. */
  readonly drawings: string[] = [];
}

export function cellName(row: number, column: number): string {
  return utils.encode_cell({ r: row, c: column });
}
