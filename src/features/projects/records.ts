import type { Selectable } from "kysely";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import type { Project, Task } from "./model.ts";

/** Reads and writes projects, each with all of its tasks. */
export class Records {
  readonly #store: Store;
  /** Each project and task as it was read, so that only what has changed is written. */
  readonly #stored = new WeakMap<Project | Task, string>();

  constructor(store: Store) {
    this.#store = store;
  }

  async get(id: number): Promise<Project | undefined> {
    return (await this.#read(this.#all.where("id", "=", id)))[0];
  }

  async ofTask(conversation: string): Promise<{ project: Project; task: Task } | undefined> {
    const id = this.#store.db.selectFrom("tasks").select("project").where("conversation", "=", conversation);
    const [project] = await this.#read(this.#all.where("id", "=", id));
    const task = project?.tasks.find((each) => each.conversation === conversation);
    return project && task && { project, task };
  }

  /** Those in which something may happen without a person, oldest first. */
  open(conversations: string): Promise<Project[]> {
    return this.#read(this.#all.where("open", "=", 1).where("conversation", "like", conversations).orderBy("id"));
  }

  openIn(conversation: string): Promise<Project[]> {
    return this.#read(this.#all.where("open", "=", 1).where("conversation", "=", conversation));
  }

  async any(): Promise<boolean> {
    return (await this.#ids.executeTakeFirst()) !== undefined;
  }

  async anyOpen(conversations: string): Promise<boolean> {
    return (
      (await this.#ids.where("open", "=", 1).where("conversation", "like", conversations).executeTakeFirst()) !==
      undefined
    );
  }

  /** Those with a task that is neither done nor cancelled, and the latest of any kind. Newest first. */
  current(latest: number): Promise<Project[]> {
    const { db } = this.#store;
    const states = ["waiting", "preparing", "working", "checking", "review", "merging", "blocked"];
    const unfinished = db.selectFrom("tasks").select("project").where("state", "in", states);
    const newest = db.selectFrom("projects").select("id").orderBy("id", "desc").limit(latest);
    return this.#read(
      this.#all.where((row) => row.or([row("id", "in", unfinished), row("id", "in", newest)])).orderBy("id", "desc"),
    );
  }

  async named(name: string): Promise<Project | undefined> {
    return (await this.#read(this.#all.where("name", "=", name)))[0];
  }

  async add(fields: Omit<Project, "id" | "tasks">): Promise<Project> {
    const { name, conversation } = fields;
    const row = { name, conversation, open: 1, project: "{}" };
    const { id } = await this.#store.db.insertInto("projects").values(row).returning("id").executeTakeFirstOrThrow();
    return { ...fields, id, tasks: [] };
  }

  async save(project: Project, isOpen: boolean): Promise<void> {
    const { db } = this.#store;
    const { id, name, conversation, tasks, ...rest } = project;
    const row = { open: Number(isOpen), project: JSON.stringify(rest) };
    if (this.#hasChanged(project, row.open + row.project))
      await db.updateTable("projects").set(row).where("id", "=", id).execute();
    for (const task of tasks) {
      const { conversation, position, state } = task;
      const row = { conversation, project: id, position, state, task: JSON.stringify(task) };
      if (this.#hasChanged(task, row.task)) await this.#store.upsert("tasks", "conversation", row);
    }
  }

  #hasChanged(record: Project | Task, json: string): boolean {
    const before = this.#stored.get(record);
    this.#stored.set(record, json);
    return before !== json;
  }

  get #ids() {
    return this.#store.db.selectFrom("projects").select("id").limit(1);
  }

  get #all() {
    return this.#store.db.selectFrom("projects").selectAll();
  }

  async #read(query: { execute(): Promise<Selectable<Tables["projects"]>[]> }): Promise<Project[]> {
    const projects: Project[] = [];
    for (const { open, project: json, ...row } of await query.execute()) {
      const own = this.#store.db.selectFrom("tasks").select("task").where("project", "=", row.id).orderBy("position");
      const tasks = (await own.execute()).map(({ task }) => this.#noted<Task>(JSON.parse(task), task));
      projects.push(this.#noted({ ...JSON.parse(json), ...row, tasks }, open + json));
    }
    return projects;
  }

  #noted<Record extends Project | Task>(record: Record, json: string): Record {
    this.#stored.set(record, json);
    return record;
  }
}
