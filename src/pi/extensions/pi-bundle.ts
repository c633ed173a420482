// Extensions may import any part of Pi. The build bundles this file apart, so that a bot without them loads none of it.
import { registerLazyBedrockProvider } from "@earendil-works/pi-ai/lazy-bedrock-provider";
import { registerLazyOAuthFlows } from "@earendil-works/pi-ai/lazy-oauth";
import { initTheme } from "@earendil-works/pi-coding-agent";

export {
  createEventBus,
  DefaultResourceLoader,
  ExtensionRunner,
  ModelRegistry,
  SessionManager,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";

export function preparePi(): void {
  // The loader would keep compiled code in the shared temporary folder, and run whatever it later finds there.
  process.env.JITI_FS_CACHE ??= "false";
  registerLazyOAuthFlows();
  registerLazyBedrockProvider();
  initTheme();
}
