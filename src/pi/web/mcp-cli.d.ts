// The package's server exports nothing, and comes without types.
declare module "pi-web-access/dist/mcp-cli.js" {}
