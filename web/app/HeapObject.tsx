/** The server's documents about a Java heap, in which any object can be opened. */
import { Fragment } from "preact";
import { apiUrl, useResource } from "../shared/api";
import { Loaded } from "../shared/Loaded";
import { type Section, SectionBody } from "../shared/Sections";

export interface HeapProps {
  base: string;
  dump: number;
  onObject: (id: number) => void;
}

interface DocumentProps extends HeapProps {
  route: string;
  query?: Record<string, string>;
  what: string;
  hasTitles?: boolean;
}

export function HeapDocument({
  base,
  dump,
  onObject,
  route,
  query,
  what,
  hasTitles,
}: DocumentProps) {
  const document = useResource<Section[]>(apiUrl(`${base}/${route}`, { ...query, dump_id: dump }));
  return (
    <Loaded resource={document} what={what}>
      {(sections) => (
        <>
          {sections.map(({ key, title, items }) => (
            <Fragment key={key}>
              {hasTitles && <h2>{title}</h2>}
              <SectionBody items={items} onObject={onObject} />
            </Fragment>
          ))}
        </>
      )}
    </Loaded>
  );
}

export function HeapObject({
  id,
  onClose,
  ...props
}: HeapProps & { id: string; onClose: () => void }) {
  const query = { id, dump_id: props.dump };
  const object = useResource<Section[]>(apiUrl(`${props.base}/object`, query));
  return (
    <>
      <div class="toolbar">
        <h2>Object {id}</h2>
        <button type="button" onClick={onClose}>
          Close
        </button>
      </div>
      <Loaded resource={object} what="Reading the object">
        {(sections) => {
          const items = sections.flatMap((section) => section.items);
          const isTrue = (key: string) =>
            items.some((item) => item.kind === "fact" && item.key === key && item.value);
          return (
            <>
              {isTrue("has_pixels") && (
                <img
                  class="bitmap"
                  alt="The bitmap's pixels"
                  src={apiUrl(`${props.base}/picture`, query)}
                />
              )}
              <SectionBody items={items} onObject={props.onObject} />
              {isTrue("is_reachable") && (
                <>
                  <h2>What keeps it alive</h2>
                  <HeapDocument
                    {...props}
                    route="paths"
                    query={{ class: id }}
                    what="Finding its path"
                  />
                </>
              )}
            </>
          );
        }}
      </Loaded>
    </>
  );
}
