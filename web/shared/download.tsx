import type { ComponentChildren } from "preact";
import { checkReply } from "./api";

function save(href: string, name: string): void {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

export function saveText(text: string, name: string): void {
  const url = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  save(url, name);
  URL.revokeObjectURL(url);
}

interface Props {
  href: string;
  class?: string;
  /** Shows the progress and the failure: an Action's `run`. */
  run: (work: () => Promise<unknown>) => unknown;
  children: ComponentChildren;
}

/** Saves a reply under the name that the server gives it. A browser would save an error too. */
export function DownloadLink({ run, ...link }: Props) {
  const onClick = (event: MouseEvent) => {
    event.preventDefault();
    run(async () => {
      await checkReply(link.href);
      save(link.href, "");
    });
  };
  return <a {...link} href={link.href} onClick={onClick} />;
}
