/** A function's source lines and instructions, with their weights. */
import { createContext, Fragment } from "preact";
import { useContext, useEffect, useRef } from "preact/hooks";
import { useLoaded } from "../shared/api";
import { Loaded } from "../shared/Loaded";
import { formatShare, formatValue } from "../shared/units";
import type { Annotation, Listing, Measure } from "./data";
import { fileName } from "./functions";

/** Where a page gets annotations. A page without one offers none. */
export interface Annotator {
  has: (name: string) => boolean;
  load: (name: string, dump: number, signal: AbortSignal) => Promise<Annotation[]>;
}

export const AnnotatorContext = createContext<Annotator | undefined>(undefined);

interface ListingProps {
  listing: Listing;
  heading: string;
  whole: number;
  measure: Measure;
}

function ListingTable({ listing, heading, whole, measure }: ListingProps) {
  const most = listing.rows.reduce((largest, row) => Math.max(largest, row.total), 1);
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const hottest = box.current?.querySelector<HTMLElement>(".hottest");
    box.current?.scrollTo(0, (hottest?.offsetTop ?? 0) - box.current.clientHeight / 2);
  }, [listing]);
  const share = (part: number) => (part ? formatShare(part, whole) : "");
  return (
    <div class="listing">
      <h3 class="clip" title={listing.title}>
        {listing.title}
      </h3>
      {listing.note && <p class="muted">{listing.note}</p>}
      <div ref={box}>
        <table>
          <thead>
            <tr>
              <th>Self</th>
              <th colSpan={2}>Total</th>
              <th>{heading}</th>
              <td colSpan={2} />
            </tr>
          </thead>
          <tbody>
            {listing.rows.map((row) => (
              <Fragment key={row.position}>
                {row.follows_gap && (
                  <tr>
                    <td colSpan={4} class="muted">
                      ⋯
                    </td>
                  </tr>
                )}
                <tr
                  class={row.total === most ? "hottest" : ""}
                  style={{ "--share": `${(100 * row.total) / whole}%` }}
                >
                  <td>{share(row.self)}</td>
                  <td>{share(row.total)}</td>
                  <td>{row.total ? formatValue(row.total, measure.unit) : ""}</td>
                  <td class="muted">{row.position}</td>
                  <td class="text">{row.text}</td>
                  <td class="muted">{row.line}</td>
                </tr>
              </Fragment>
            ))}
          </tbody>
        </table>
      </div>
    </div>
  );
}

function Listings({ annotation, measure }: { annotation: Annotation; measure: Measure }) {
  const { total, library, sources, code } = annotation;
  const tables = (listings: Listing[], heading: string) =>
    listings.map((listing) => (
      <ListingTable key={listing} whole={total} {...{ listing, heading, measure }} />
    ));
  return (
    <>
      <p class="muted">
        Shares are of its {formatValue(total, measure.unit)}
        {library && ` in ${fileName(library)}`}, from every thread, caller and moment.
      </p>
      <div class="listings">
        <div>
          {tables(sources, "Line")}
          {sources.length === 0 && (
            <p class="muted">No source lines: give --symdir files that were built with -g.</p>
          )}
        </div>
        <div>{tables(code, "Address")}</div>
      </div>
    </>
  );
}

interface Props {
  name: string;
  measure: Measure;
  dump: number;
  onClose: () => void;
}

export function Annotated({ name, measure, dump, onClose }: Props) {
  const annotator = useContext(AnnotatorContext);
  const resource = useLoaded(
    annotator && `${dump} ${name}`,
    async (signal) => (await annotator?.load(name, dump, signal)) ?? [],
  );
  const section = useRef<HTMLElement>(null);
  useEffect(() => section.current?.scrollIntoView({ block: "nearest" }), [resource.value]);
  if (!annotator) return null;
  const show = (all: Annotation[]) => {
    const own = all.filter((each) => each.name === name && each.measure === measure.name);
    if (own.length === 0) return <p class="muted">It has no weight in {measure.label}.</p>;
    return own.map((each) => <Listings key={each.library} annotation={each} measure={measure} />);
  };
  return (
    <section class="annotated" aria-label="Source" ref={section}>
      <header>
        <h2 class="clip" title={name}>
          {name}
        </h2>
        <button type="button" class="plain link" onClick={onClose}>
          Close
        </button>
      </header>
      <Loaded resource={resource} what="Reading source lines">
        {show}
      </Loaded>
    </section>
  );
}
