// Prints what a built package promises its users, one fact a line, for .ci/released.sh to compare. The facts are
// small, so that an addition, such as an optional parameter or a member of a union, only adds lines.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import ts from "typescript";

type Exports = string | { [condition: string]: Exports };

const folder = resolve(process.argv[2] ?? ".");
const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as { name: string; exports: Exports };
const entries = [...entryPoints(manifest.name, manifest.exports)];
const program = ts.createProgram(
  entries.map(({ file }) => file),
  { strict: true, target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.NodeNext, types: [] },
);
const checker = program.getTypeChecker();
/** The name under which each export is described. */
const exported = new Map<ts.Symbol, string>();
/** The exports that exist at run time. */
const values = new Set<ts.Symbol>();
/** The unexported types that are being described, since one may contain itself. */
const enclosing = new Set<ts.Type>();

function* entryPoints(name: string, exports: Exports): Generator<{ name: string; file: string }> {
  if (typeof exports === "string") {
    if (exports.endsWith(".d.ts")) yield { name, file: join(folder, exports) };
    return;
  }
  for (const [key, inner] of Object.entries(exports)) {
    if (key === "require") continue; // It has the same declarations as an import.
    const suffix = key.startsWith(".") ? key.slice(1) : key === "types" ? "" : ` (${key})`;
    yield* entryPoints(name + suffix, inner);
  }
}

function isOurs(symbol: ts.Symbol | undefined): boolean {
  return symbol?.declarations?.some((node) => node.getSourceFile().fileName.startsWith(join(folder, "dist"))) ?? false;
}

function isPrivate(member: ts.Symbol): boolean {
  const flags = member.valueDeclaration ? ts.getCombinedModifierFlags(member.valueDeclaration) : ts.ModifierFlags.None;
  return member.name.startsWith("#") || (flags & ts.ModifierFlags.Private) !== 0;
}

function isOptional(member: ts.Symbol): boolean {
  return (member.flags & ts.SymbolFlags.Optional) !== 0;
}

function typeArguments(type: ts.Type): readonly ts.Type[] {
  return type.aliasTypeArguments ?? ("target" in type ? checker.getTypeArguments(type as ts.TypeReference) : []);
}

/** Describes a use of a type: by name if users can name it, or else by its structure, so that it may be renamed. */
function describeType(path: string, type: ts.Type): void {
  const alternatives = type.isUnion() ? type.types : [type];
  const isInput = /\(\d+\)/.test(path); // An input may come to accept undefined.
  const isDefined = !alternatives.some((one) => one.flags & ts.TypeFlags.Undefined);
  if (isDefined && !isInput) console.log(`${path} is never undefined`);
  for (const one of alternatives) {
    const symbol = one.aliasSymbol ?? one.getSymbol();
    const isObject = (one.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)) !== 0;
    if (!isObject) {
      console.log(`${path} can be ${checker.typeToString(one, undefined, ts.TypeFormatFlags.NoTruncation)}`);
    } else if (checker.isTupleType(one)) {
      describeNamed(path, `a tuple of ${typeArguments(one).length}`, one);
    } else if (symbol && (exported.has(symbol) || !(isOurs(symbol) || symbol.name === "__type"))) {
      describeNamed(path, exported.get(symbol) ?? symbol.name, one);
    } else if (!enclosing.has(one)) {
      enclosing.add(one);
      describeStructure(path, one);
      enclosing.delete(one);
    }
  }
}

function describeNamed(path: string, name: string, type: ts.Type): void {
  console.log(`${path} can be ${name}`);
  for (const [i, argument] of typeArguments(type).entries()) {
    if (argument !== type) describeType(`${path}<${i}>`, argument);
  }
}

function describeStructure(path: string, type: ts.Type): void {
  const members = type.getProperties().filter((member) => !isPrivate(member) && member.name !== "prototype");
  // A new required member breaks those who write such an object. Options are the objects that users write.
  if (members.length > 0 && members.every(isOptional)) console.log(`${path} needs no member`);
  for (const member of members) {
    // The compiler numbers the names of symbols, as in __@iterator@12.
    const memberPath = `${path}.${member.name.replace(/@\d+$/, "")}`;
    console.log(`${memberPath} is a member`);
    if (isOptional(member)) console.log(`${memberPath} is optional`);
    if (!member.declarations || isOurs(member)) describeType(memberPath, checker.getTypeOfSymbol(member));
  }
  for (const { keyType, type: value } of checker.getIndexInfosOfType(type)) {
    describeType(`${path}[${checker.typeToString(keyType)}]`, value);
  }
  for (const signature of type.getCallSignatures()) describeSignature(path, signature);
  for (const signature of type.getConstructSignatures()) describeSignature(`new ${path}`, signature);
}

function describeSignature(path: string, signature: ts.Signature): void {
  for (const [i, parameter] of signature.parameters.entries()) {
    const node = parameter.valueDeclaration as ts.ParameterDeclaration;
    if (node.dotDotDotToken ?? checker.isOptionalParameter(node)) console.log(`${path}() takes ${i} arguments`);
    describeType(`${path}(${i})`, checker.getTypeOfSymbol(parameter));
  }
  console.log(`${path}() takes ${signature.parameters.length} arguments`);
  describeType(`${path}()`, signature.getReturnType());
}

for (const { name, file } of entries) {
  const source = program.getSourceFile(file);
  const module = source && checker.getSymbolAtLocation(source);
  if (!module) throw new Error(`${file} is missing, or exports nothing`);
  for (const alias of checker.getExportsOfModule(module)) {
    const symbol = alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
    // Only this knows that `export type { Session }` exports no value.
    const isValue = checker.getTypeOfSymbol(module).getProperty(alias.name) !== undefined;
    if (isValue) console.log(`${name} ${alias.name} is a value`);
    if (symbol.flags & ts.SymbolFlags.Type) console.log(`${name} ${alias.name} is a type`);
    if (isValue) values.add(symbol);
    if (!exported.has(symbol)) exported.set(symbol, alias.name);
  }
}
for (const [symbol, name] of exported) {
  if (values.has(symbol)) describeExport(name, checker.getTypeOfSymbol(symbol));
  if (symbol.flags & ts.SymbolFlags.Type) describeExport(name, checker.getDeclaredTypeOfSymbol(symbol));
}

function describeExport(name: string, type: ts.Type): void {
  const isNamedElsewhere = type.getSymbol() && !isOurs(type.getSymbol());
  if (type.flags & ts.TypeFlags.Object && !isNamedElsewhere) describeStructure(name, type);
  else describeType(name, type);
}
