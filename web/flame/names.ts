/** Where parameters begin. A bracket after a dot holds Go's receiver, as in main.(*Server).Run. */
const PARAMETERS = /(?<!\.|\boperator)\(/;
/** An import path, then a package's function or method. */
const GO_FUNCTION = /^(?:[\w.~%-]+\/)*([\w%-]+\.(?:(\(.+\)\..+)|[\w.]+))$/;

/** A name without the parts that matter least, parameters first and then packages. */
export function shorterNames(name: string): string[] {
  // In a Java heap, what matters of java.lang.Class<a.B> is its inside.
  const javaClass = /^java\.lang\.Class<(?:.*\.)?(.+)>$/.exec(name)?.[1];
  if (javaClass) return [name, `Class<${javaClass}>`];
  const called = name.replaceAll("(anonymous namespace)::", "").split(PARAMETERS)[0] || name;
  const [, inPackage, method] = GO_FUNCTION.exec(called) ?? [];
  if (inPackage && (inPackage !== called || method)) return [name, inPackage, method ?? inPackage];
  // In C#, what matters of <Run>d__3 is its inside.
  const bare = />[a-z]__/.test(called) ? called : called.replace(/<.*>/s, "<…>");
  const lastTwo = /[^.: ]+(?:\.|::)[^.:]+$/.exec(bare)?.[0];
  const isPath = /[/[]/.test(name.split(PARAMETERS)[0] ?? "");
  return isPath ? [name] : [name, called, bare, lastTwo ?? bare];
}
