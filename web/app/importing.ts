/** Adding files to the library, by dropping or choosing them. */
import { useLayoutEffect, useState } from "preact/hooks";
import { type Action, apiUrl, messageOf, request } from "../shared/api";
import { address, type Listed } from "./recording";

/** The server's messages name the file. Others must be made to. */
function failureOf(file: File, error: unknown): string {
  const message = messageOf(error);
  return message.includes(file.name) ? message : `${file.name}: ${message}`;
}

/**
 * Tries every file, then opens the recording if there was one, or the library if there were more.
 * Throws an Error that names all that failed.
 */
export async function importFiles(files: File[], folders: string[] = []): Promise<void> {
  const failures = folders.map(
    (name) => `${name} is a folder. Drop the recordings that are in it.`,
  );
  const added: Listed[] = [];
  for (const file of files) {
    await request<Listed>(apiUrl("recordings", { name: file.name }), {
      method: "POST",
      body: file,
    }).then(
      (entry) => added.push(entry),
      (error) => failures.push(failureOf(file, error)),
    );
  }
  const [first] = added;
  if (first) location.hash = address(added.length === 1 ? { recording: first.id } : {});
  if (failures.length > 0) throw new Error(failures.join("\n"));
}

function importDropped({ items }: DataTransfer): Promise<void> {
  const files: File[] = [];
  const folders: string[] = [];
  for (const item of items) {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) folders.push(entry.name);
    else if (file) files.push(file);
  }
  return importFiles(files, folders);
}

/** Whether files are being dragged over the page. Dropping them imports them. */
export function useDrop(importing: Action): boolean {
  const [over, setOver] = useState(false);
  useLayoutEffect(() => {
    const follow = (event: DragEvent) => {
      const { dataTransfer } = event;
      if (!dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover");
      if (event.type === "drop") importing.run(() => importDropped(dataTransfer));
    };
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, follow, { signal: listening.signal });
    }
    return () => listening.abort();
  }, [importing.run]);
  return over;
}
