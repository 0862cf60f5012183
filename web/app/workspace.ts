/** What the user has made while looking at one recording. It lasts as long as the browser's tab. */
import { Kept } from "../shared/kept";
import { Query } from "./sql/query";
import type { AddedTrack } from "./timeline/added";
import type { Mark } from "./timeline/data";

export class Workspace {
  /** By view: the address at which it was left. */
  readonly addresses: Kept<Record<string, string>>;
  readonly hidesWarnings = new Kept(false);
  /** The text in the SQL editor. */
  readonly draft: Kept<string>;
  /** The SQL that the address named last. */
  readonly lastAsked: Kept<string>;
  readonly query: Query;
  readonly pins: Kept<number[]>;
  /** The groups of tracks that are not open or closed as they began. */
  readonly flippedGroups: Kept<number[]>;
  readonly marks: Kept<Mark[]>;
  readonly addedTracks: Kept<AddedTrack[]>;

  constructor(base: string) {
    // The path holds the server's token, and "file1" is another file in the next server.
    const key = (name: string) => `${location.pathname}${base}#${name}`;
    this.addresses = new Kept({}, key("addresses"));
    this.draft = new Kept("", key("draft"));
    this.lastAsked = new Kept("", key("asked"));
    this.query = new Query(base, new Kept("", key("writer")));
    this.pins = new Kept<number[]>([], key("pins"));
    this.flippedGroups = new Kept<number[]>([], key("groups"));
    this.marks = new Kept<Mark[]>([], key("marks"));
    this.addedTracks = new Kept<AddedTrack[]>([], key("tracks"));
  }
}

const workspaces = new Map<string, Workspace>();

/** `base` is the recording's path in the API. */
export function workspaceOf(base: string): Workspace {
  const workspace = workspaces.get(base) ?? new Workspace(base);
  workspaces.set(base, workspace);
  return workspace;
}
