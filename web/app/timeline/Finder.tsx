import { useState } from "preact/hooks";
import { apiUrl, request, useAction } from "../../shared/api";
import { SearchBox } from "../../shared/controls";
import { formatInteger } from "../../shared/units";
import type { ViewProps } from "../recording";
import type { Place } from "./data";

interface Match {
  count: number;
  /** From 1. */
  position: number;
  place?: Place;
}

/** Steps through the slices whose name holds a text. */
export function Finder({
  base,
  params,
  setParams,
  onGo,
}: ViewProps & { onGo: (place: Place) => void }) {
  const find = params.get("find") ?? "";
  const [match, setMatch] = useState<Match & { find: string }>();
  const searching = useAction();
  const findNext = (backwards: boolean) =>
    searching.run(async () => {
      const from = match?.find === find ? match.position : 0;
      const position = backwards ? from - 1 : from + 1;
      const found = await request<Match>(apiUrl(`${base}/search`, { text: find, position }));
      setMatch({ ...found, find });
      if (found.place) onGo(found.place);
    });

  return (
    <>
      <output class={searching.error ? "bad" : "muted"}>
        {searching.error ||
          (match?.find === find &&
            (match.count > 0 ? `${match.position} of ${formatInteger(match.count)}` : "No match"))}
      </output>
      <SearchBox
        label="Find slices, with Enter"
        value={find}
        onChange={(text) => setParams({ find: text }, "replace")}
        onSubmit={findNext}
      />
    </>
  );
}
