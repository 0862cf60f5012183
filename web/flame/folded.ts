import { functionName, type ProfileData, type Stacks, type Weights } from "./data";

/** Lines as `sonde flame --folded` prints them. A name may hold no semicolon and no line break. */
export function foldedText(data: ProfileData, stacks: Stacks, own: Weights): string {
  const lines = new Map<string, number>();
  own.weight.forEach((weight, leaf) => {
    if (weight <= 0) return;
    const names = [];
    for (let stack = leaf; stack !== 0; stack = stacks.parent[stack] ?? 0) {
      names.push(functionName(data, stacks.function[stack] ?? 0).replaceAll(";", ":"));
    }
    const line =
      names
        .reverse()
        .join(";")
        .replace(/\p{Cc}/gu, " ") || "[hidden]";
    lines.set(line, (lines.get(line) ?? 0) + weight);
  });
  return [...lines].map(([line, weight]) => `${line} ${weight}\n`).join("");
}
