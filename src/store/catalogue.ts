import { DatabaseSync } from "node:sqlite";
import { statementsBetween } from "./migrations.ts";

export interface Table {
  name: string;
  columns: string[];
  /** Whether the database numbers its rows, in the column `id`. */
  numbered: boolean;
}

/** A format's tables, less a full-text index's. They are learned by running its migrations, so no list falls behind. */
export function tablesOf(format: number): Table[] {
  using database = new DatabaseSync(":memory:");
  for (const statement of statementsBetween(0, format, "sqlite")) database.exec(statement);
  const tables = database.prepare(
    `select name, sql from sqlite_schema
      where name in (select name from pragma_table_list where type = 'table') and name not glob 'sqlite_*'`,
  );
  const columns = database.prepare("select name from pragma_table_info(?)");
  return tables.all().map(({ name, sql }) => ({
    name: String(name),
    columns: columns.all(String(name)).map((column) => String(column.name)),
    numbered: String(sql).includes("autoincrement"),
  }));
}
