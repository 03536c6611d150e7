// Jest's jsdom environment lacks the two globals that protobuf needs as it loads. Each entry point imports this first.

interface Host {
  TextEncoder?: unknown;
  TextDecoder?: unknown;
  process?: { getBuiltinModule?(name: string): Host };
}

// A bundler for browsers would try to resolve an import of Node's module.
const host = globalThis as Host;
host.TextEncoder ??= host.process?.getBuiltinModule?.("node:util").TextEncoder;
host.TextDecoder ??= host.process?.getBuiltinModule?.("node:util").TextDecoder;

export {};
