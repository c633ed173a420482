import type { Person, Speaker } from "../../lib/access.ts";
import type { Conversation, SurfaceName } from "./conversations.ts";

/** What turns and features need of the place where people chat. Sending is the courier's job. */
export interface Surface {
  name: SurfaceName;
  /** Whether posts can change after they are shown, as drafts do. */
  edits: boolean;
  /** Whether someone can answer a card. Nobody can when the input is a pipe. */
  attended: boolean;
  /** The owner, where the surface can reach them privately. */
  owner(): Promise<Person | undefined>;
  /** The person with the tier they have now, or undefined if they have none. */
  admit(person: Person): Promise<Speaker | undefined>;
  canSee(person: Speaker, conversation: Conversation): Promise<boolean>;
  /** Recent messages of a channel that the person can see. Throws for any other. */
  read(person: Speaker, channel: string, range: { limit: number; around?: string }): Promise<string>;
  /** Why the newest message in a channel started nothing, if it did not. */
  unheard(channel: string): Promise<string | undefined>;
  /** What has been written after a message, asked of the chat itself. Only for a surface whose inbox can lag behind. */
  writtenAfter?(conversation: Conversation, message: string): Promise<{ author: string; text: string }[]>;
  /** Whether a thread is known to have been deleted. Only for a surface that has threads. */
  isDeleted?(thread: Conversation): Promise<boolean>;
  typing(conversation: Conversation): Promise<void>;
  /** The messages that a text takes, with room left in each for a ping and a footer. */
  paginate(text: string): Promise<string[]>;
}
