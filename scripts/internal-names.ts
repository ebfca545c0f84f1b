import ts from "typescript";

/** Code whose members no user, other build or other release can see. */
const INTERNAL_FILE = /\/src\/((bytes|values|(bun|v8)\/(encode|decode))\/|core\/(intrinsics|hooks|format))/;

const INTERNAL_TYPES: readonly string[] = ["AnnexWriter", "Gap"];

function isInternal(declaration: ts.Node): boolean {
  const owner = ts.findAncestor(declaration, (node) => ts.isClassLike(node) || ts.isInterfaceDeclaration(node));
  if (owner === undefined || ts.isObjectLiteralExpression(declaration.parent)) return false;
  if ((owner as ts.InterfaceDeclaration).name?.text.endsWith("Options")) return false;
  const { fileName } = declaration.getSourceFile();
  return INTERNAL_FILE.test(fileName) || INTERNAL_TYPES.includes((owner as ts.InterfaceDeclaration).name?.text);
}

/** The type whose property `name` names, if it stands where a property's name does. `null` if that type is unknown. */
function ownerOf(name: ts.Identifier, checker: ts.TypeChecker): ts.Type | null | undefined {
  const { parent } = name;
  if (ts.isPropertyAccessExpression(parent) && parent.name === name)
    return checker.getTypeAtLocation(parent.expression);
  if (
    ts.isBindingElement(parent) &&
    ts.isObjectBindingPattern(parent.parent) &&
    (parent.propertyName ?? parent.name) === name
  ) {
    return checker.getTypeAtLocation(parent.parent);
  }
  if ((parent as ts.NamedDeclaration).name !== name) return undefined;
  if (ts.isObjectLiteralExpression(parent.parent)) return checker.getContextualType(parent.parent) ?? null;
  return ts.isClassElement(parent) || ts.isTypeElement(parent) ? checker.getTypeAtLocation(parent.parent) : undefined;
}

/**
 * Matches the property names that the build may shorten, which a user's minifier cannot know to be safe: those whose
 * every use in the source is, by its type, a member of an internal class or interface.
 */
export function internalNames(entries: string[]): RegExp {
  const { options } = ts.parseJsonConfigFileContent(
    ts.readConfigFile("tsconfig.json", ts.sys.readFile).config,
    ts.sys,
    ".",
  );
  const program = ts.createProgram(entries.map(ts.sys.resolvePath), options);
  const checker = program.getTypeChecker();
  const verdicts = new Map<string, boolean>();
  const visit = (node: ts.Node): void => {
    const owner = ts.isIdentifier(node) ? ownerOf(node, checker) : undefined;
    if (owner !== undefined) {
      const { text } = node as ts.Identifier;
      const member = owner && checker.getApparentType(owner.getNonNullableType()).getProperty(text);
      verdicts.set(text, (verdicts.get(text) ?? true) && (member?.declarations?.every(isInternal) ?? false));
    }
    ts.forEachChild(node, visit);
  };
  for (const file of program.getSourceFiles())
    if (!file.isDeclarationFile && file.fileName.endsWith(".ts")) visit(file);
  const names = [...verdicts].filter(([, isSafe]) => isSafe).map(([name]) => name);
  return new RegExp(`^(${names.join("|")})$`);
}
